/** An auditor's figures hold, whatever is later declared, erased or typed into the database. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import postgres from 'postgres';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { verification } from '@/test/lived-in-store';
import { caseOf, drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { addReceiver } from '@/test/receiver';
import { chainOf, salvorLog, writeSalvorStore } from '@/test/salvor-store';
import { scratchDir } from '@/test/store';
import { useServer } from '@/test/use-server';
import { verifyBundle } from './verify-bundle';

const EMAIL = 'quillon@example.com';
const DECLARED = `${PAYMENT_TOOLS['pay-large.toml']}mask = ["email"]\n`;

describe('proof', () => {
  const server = useServer('postgres', { tools: { ...PAYMENT_TOOLS, 'pay-large.toml': DECLARED } });
  const get = (path, as = {}) => server.request('GET', path, as);
  const post = (path, body?, as = {}) => server.request('POST', path, { body, ...as });
  const imported = salvorLog('orders-old').write(
    'pay_large',
    { order: 'ORD-OLD', cents: 12_300 },
    {},
    { settled_by: 'operator' },
  );
  const importedOpen = salvorLog('orders-open').write('pay_large', { order: 'ORD-4400', cents: 240_000 });
  let sql, operator, auditor, population, corrected, overridden, proposed, masked, doomed, parked;

  async function settle(input, more = {}) {
    const run = await park(server, input);
    await caseOf(server, run.id, 3).confirm(paid(input), more);
    return run;
  }

  beforeAll(async () => {
    sql = postgres(server.store.databaseUrl, { onnotice: false });
    [operator, auditor] = [await server.createUser('operator', 'Second'), await server.createUser('auditor')];
    const store = readFileSync(writeSalvorStore(join(scratchDir(), 'db'), [imported, importedOpen]));
    await post(`/api/import?file=${store.length}`, store);
    corrected = await settle({ order: 'ORD-1', cents: -1050 }, { evidence: '-2+3' });
    await caseOf(server, corrected.id, 3).act('notes', { kind: 'correction', text: 'Wrong receipt' });
    overridden = await settle({ order: 'ORD-2', cents: 600_000 }, { overrideReason: 'Nobody answers' });
    masked = await settle({ order: 'ORD-3', cents: 100, email: EMAIL }, { evidence: `asked ${EMAIL}` });
    doomed = await settle({ order: 'ORD-4', cents: 400_000 });
    await caseOf(server, doomed.id, 3).act('notes', { text: 'To be erased' });
    proposed = await settle({ order: 'ORD-5', cents: 700_000 });
    const waiting = caseOf(server, proposed.id, 3, operator);
    await waiting.act('reject', { proposalId: (await waiting.view()).proposal.id, reason: 'Look again' });
    await caseOf(server, proposed.id, 3).confirm(paid(proposed.input));
    await waiting.act('owner', { from: null, to: operator.id });
    parked = await park(server);
    const idle = await drive(server, { name: 'idle' });
    await idle.model('first', 'Done.');
    await idle.release();
    const batch = (await post('/api/batches?state=idle')).json;
    await post(`/api/batches/${batch.id}/confirm`, { reason: 'Stale', count: batch.counts.ready });
    population = (await post('/api/audit/populations', { from: '2020-01-01', to: '2999-03-31', zone: 'Asia/Tokyo' }))
      .json.id;
  });
  afterAll(() => sql.end());

  test('a CSV has amounts as numbers, people’s text as text, and its period on every row', async () => {
    const { text, headers } = await get(`/api/audit/register.csv?population=${population}`);
    const [header, ...rows] = text.trimEnd().split('\r\n');
    expect(header).toContain('"output","period_from","period_to","zone","population","fingerprint","seed"');
    expect(rows.filter((row) => row.includes(`,"2020-01-01","2999-03-31","Asia/Tokyo",${population},`))).toHaveLength(
      5,
    );
    expect(rows.find((row) => row.includes(corrected.id))).toMatch(/"'-\$10\.50 refund.*,-10\.5,"USD".*,"'-2\+3",/);
    expect(headers.get('content-disposition')).toContain('drydock-register-from-2020-01-01-to-2999-03-31.csv');
    expect((await get('/api/audit/actions.csv?from=2020-01-01&zone=Europe/Paris')).text).toContain(
      ',"2020-01-01",,"Europe/Paris"\r\n',
    );
  });

  test('an export is logged as revealed just when a reveal unmasks a run that it may hold', async () => {
    await post(`/api/runs/${masked.id}/reveal`, { reason: 'Calling them' }, operator);
    const paths = [
      `runs/${masked.id}/history.json`,
      `runs/${masked.id}/report`,
      'audit/register.csv',
      'audit/actions.csv',
      'audit/bundle',
    ];
    for (const path of [...paths, `runs/${parked.id}/history.json`, 'audit/register.csv?to=2001-01-01']) {
      for (const reader of [operator, auditor]) {
        const shown = (await get(`/api/${path}`, reader)).text.includes(EMAIL);
        const [{ detail }] = (await get('/api/audit/actions?q=export.')).json.actions;
        expect(shown, path).toBe(reader === operator && paths.includes(path));
        expect(Object.fromEntries(detail).revealed, path).toBe(shown ? 'true' : undefined);
      }
    }
  });

  async function checkBundle(change = (_lines) => {}) {
    const lines = (await get('/api/audit/bundle', auditor)).text
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    change(lines);
    const path = join(scratchDir(), 'bundle');
    writeFileSync(path, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
    return verifyBundle(path, { publicKey: (await get('/api/audit/public-key.pem')).text });
  }

  test('an auditor’s masked bundle is intact, and each altered line in it is named', async () => {
    expect(await checkBundle()).toMatchObject({ verdict: 'intact', masked: 1, vouched: 3 });
    const { findings } = await checkBundle((lines) => {
      const eventsOf = (run) => lines.slice(lines.findIndex(({ id }) => id === run.id) + 1);
      const [hidden, plain] = [eventsOf(masked)[3], eventsOf(doomed)[3]];
      hidden.envelope = hidden.envelope.replace('ORD-3', 'ORD-9');
      Object.assign(plain, { envelope: plain.envelope.replace('ORD-4', '[masked]'), masked: true });
      lines.find((line) => line.type === 'action' && line.masked).words = '{"evidence":"a guess"}';
      const events = eventsOf(parked).slice(0, 4);
      events[3].envelope = events[3].envelope.replace('240000', '1');
      events[3].hash = chainOf({ id: parked.id, envelopes: events.map(({ envelope }) => envelope) })[3];
      lines.find(({ id }) => id === parked.id).head = events[3].hash;
    });
    expect(findings).toHaveLength(5);
    expect(findings).toEqual(
      expect.arrayContaining([
        { runId: masked.id, seq: 3, problem: 'the masked event is not what the server signed' },
        { runId: doomed.id, seq: 3, problem: expect.stringContaining('is not signed') },
        { runId: parked.id, seq: 3, problem: expect.stringContaining('since the server signed its head') },
        { action: expect.any(Number), problem: 'its masked text is not what the server signed' },
      ]),
    );
  });

  test('a backup holds no session and no secret, and an admin’s holds no alert endpoint', async () => {
    const hook = await addReceiver(server);
    const response = await fetch(`${server.url}/api/backup`, {
      method: 'POST',
      headers: { authorization: `Bearer ${server.token}` },
    });
    const text = gunzipSync(await response.arrayBuffer()).toString();
    const live = (await sql`select token from sessions union all select value from secrets`.values()).flat();
    expect(live).toHaveLength(3);
    expect([...live, hook.secret].filter((secret) => text.includes(secret))).toEqual([]);
    expect(text).toContain('"endpoints_left_out":1');
  });

  test('a frozen population, and each write, read the same after a money field is renamed and a run is erased', async () => {
    const figures = async () => {
      const { items, ...rest } = (await get(`/api/audit/register?population=${population}&seed=a&size=0&above=100`))
        .json;
      return { ...rest, items: items.map(({ runId, money, picked }) => ({ runId, money, picked })) };
    };
    const before = await figures();
    expect(before).toMatchObject({ count: 5, selected: 3, totals: [{ count: 5, text: '$10,113.50' }] });
    await server.restart({ tools: { ...PAYMENT_TOOLS, 'pay-large.toml': DECLARED.replaceAll('cents', 'amount') } });
    expect((await get('/api/audit/register')).json.totals).toEqual(before.totals);
    for (const [id, seq] of [
      [parked.id, 3],
      [importedOpen.id, 1],
    ]) {
      expect(await caseOf(server, id, seq).view()).toMatchObject({
        summary: '$2,400.00 refund for ORD-4400',
        form: {
          money: { fields: ['cents'] },
          locked: [
            ['order', '"ORD-4400"'],
            ['cents', '240000'],
          ],
        },
      });
    }
    await post(`/v1/runs/${doomed.id}/abandon`, {});
    await post(`/api/runs/${doomed.id}/erase`, { reason: 'Asked' });
    expect(await figures()).toEqual(before);
    expect((await get('/api/audit/register')).json).toMatchObject({
      amountsErased: 1,
      totals: [{ text: '$6,113.50' }],
    });
    expect(await verification(server)).toMatchObject({ verdict: 'intact', erased: 1 });

    await server.restart({
      tools: { ...PAYMENT_TOOLS, 'pay-large.toml': DECLARED.replace('"email"', '"email", "cents"') },
    });
    expect(await figures()).toEqual({ ...before, items: before.items.map((item) => ({ ...item, money: undefined })) });
    expect((await get('/api/audit/register')).json).toMatchObject({ amountsErased: 1, amountsMasked: 4, totals: [] });
    await server.restart({ tools: { ...PAYMENT_TOOLS, 'pay-large.toml': DECLARED } });
  });

  /** Gives what `look` finds while the table is changed, and then puts the table back. */
  async function whileForged(table, change, look) {
    const keep = `alter table ${table} disable trigger user; create table kept as table ${table}`;
    await sql.unsafe(`${keep}; ${change}`);
    try {
      return await look();
    } finally {
      await sql.unsafe(
        `delete from ${table}; insert into ${table} table kept; drop table kept; delete from broken_runs`,
      );
    }
  }

  test('any change to what a page shows as a person’s statement is found', async () => {
    const DIFFERS = 'differs from what the action log holds';
    const someoneElse = (column) => `${column} = (${column}::jsonb || '{"role":"support"}')::json`;
    const forgeries = [
      ['notes', `set text = 'All is well' where kind = 'correction'`, corrected, `a correction ${DIFFERS}`],
      ['notes', `set text = '[erased]' where kind = 'correction'`, corrected, `a correction ${DIFFERS}`],
      ['notes', `set at = at - 1000 where kind = 'rejection'`, proposed, `a rejection ${DIFFERS}`],
      ['notes', `set ${someoneElse('actor')} where kind = 'rejection'`, proposed, `a rejection ${DIFFERS}`],
      ['notes', `set text = 'Back again' where kind = 'note'`, doomed, `a note ${DIFFERS}`],
      [
        'notes',
        `delete from notes where kind = 'correction'`,
        corrected,
        'a correction is in the action log, and is no longer shown',
      ],
      [
        'notes',
        `insert into notes select gen_random_uuid(), '${parked.id}', seq, at, 'reviewed', text, actor from notes limit 1`,
        parked,
        'a review is not in the action log',
      ],
      ['resolutions', `set override_reason = null`, overridden, `a receipt ${DIFFERS}`],
      ['resolutions', `set at = at + 1 where run_id = '${masked.id}'`, masked, `a receipt ${DIFFERS}`],
      ['proposals', `set output = replace(output, 're_1', 're_2')`, proposed, `a request for approval ${DIFFERS}`],
      ['owners', `set name = 'Nobody'`, proposed, `an owner ${DIFFERS}`],
      [
        'reviews',
        `set closed_at = 1 where kind = 'override'`,
        overridden,
        expect.stringContaining('review of an override'),
      ],
      ['batches', `set filter = '?q=a'`, undefined, expect.stringMatching(/^batch .* differs/)],
      ['batches', `set reason = 'Told to'`, undefined, expect.stringMatching(/^batch .* differs/)],
      [
        'frozen_amounts',
        `set amounts = replace(amounts, '6e3', '7e3')`,
        undefined,
        'the amounts that it froze were changed or removed',
      ],
    ];
    for (const [table, change, run, problem] of forgeries) {
      const statement = change.startsWith('set') ? `update ${table} ${change}` : change;
      const { findings } = await whileForged(table, statement, () => verification(server));
      expect(findings, statement).toMatchObject([{ problem, ...(run && { runId: run.id, seq: 3 }) }]);
    }
    expect((await verification(server)).verdict).toBe('intact');
  });

  test('a forged request is not approved, forged amounts are not shown, and a forged masked event is not signed', async () => {
    const waiting = caseOf(server, proposed.id, 3, operator);
    const approval = await whileForged('proposals', `update proposals set evidence = 'a guess'`, async () =>
      waiting.act('approve', { proposalId: (await waiting.view()).proposal.id }),
    );
    expect(approval.json.error.message).toContain('a request for approval differs');
    const shown = await whileForged('frozen_amounts', 'delete from frozen_amounts', () =>
      get(`/api/audit/register?population=${population}`),
    );
    expect(shown.json.error.message).toContain('not those that were frozen');
    const bundle = await whileForged(
      'events',
      `update events set envelope = replace(envelope, 'ORD-3', 'ORD-9')`,
      checkBundle,
    );
    expect(bundle.findings).toEqual([{ runId: masked.id, seq: 3, problem: expect.stringContaining('is not signed') }]);
  });
});
