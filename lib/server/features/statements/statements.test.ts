import { createHash, randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { beforeAll, describe, expect, test } from 'vitest';
import { defineTool, defineWorkflow } from '@/lib/sdk/workflow';
import { readActions, tablesHolding } from '@/test/inspect-store';
import { caseOf, drive, inboxOf, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { runCli } from '@/test/server';
import { FEATURE_ENGINES, scratchDir } from '@/test/store';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';
import { Desk, timeOut } from '@/test/writes/desk';

const HEADER = 'id,amount,currency,time,reference';
const NOW = new Date().toISOString();
const PERIOD = ['--from', '2021-01-01', '--to', '2199-01-01'];
const tools = { ...PAYMENT_TOOLS, 'refund.toml': `${PAYMENT_TOOLS['refund.toml']}mask = ["email"]\n` };

describe.each(FEATURE_ENGINES)('on %s', (engine) => {
  const server = useServer(engine, { tools });
  const get = async (path, as?) => (await server.request('GET', path, as)).json;
  const post = (path, body, as?) => server.request('POST', path, { body, ...as });
  const lastLine = ({ text }) => JSON.parse(text.trim().split('\n').at(-1));
  const load = async (file, query = 'tool=pay', as?) => lastLine(await post(`/api/statements?${query}`, file, as));
  const openCount = async (as?) => (await get('/api/statement-exceptions', as)).count;

  function cli(text, ...flags) {
    const path = join(scratchDir(), 'january.csv');
    writeFileSync(path, text);
    return runCli(['reconcile', path, ...flags], { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });
  }

  let run, parked, file, first;
  beforeAll(async () => {
    run = await drive(server);
    const keys = [];
    for (const nth of [1, 2, 3]) {
      const input = { order: `ORD-${nth}`, cents: nth * 1000, email: 'quillon@example.com' };
      keys.push((await run.call('refund', input, paid(input, `re_${nth}`))).idempotency_key);
    }
    const declined = (await run.begin('refund', { order: 'ORD-4', cents: 4000 })).json;
    await run.fail('card_declined');
    await run.release();
    parked = await park(server, { order: 'ORD-5', cents: 5000 }, 'refund');
    const { idempotency_key: key } = (await parked.events()).at(-1).payload;
    const rows = [
      ['re_1', '10.00', ''],
      ['re_1b', '10.00', keys[0]],
      ['re_2', '20.01', 'for marigold'],
      ['re_4', '40.00', declined.idempotency_key],
      ['re_5', '50.00', key],
      ['=1+1', '60.00', 'quillon@example.com'],
      ['re_7', '70.00', 'for tamarind@example.com'],
    ];
    file = [HEADER, ...rows.map(([id, amount, reference]) => [id, amount, 'usd', NOW, reference])].join('\n');
  });

  test('the command finds each result, exits with 1, and keeps the file’s hash in the action log', async () => {
    const before = await caseOf(server, parked.id, 3).view();
    const { code, stdout, stderr } = await cli(file, '--tool', 'refund', '--json', ...PERIOD);
    expect([code, stderr]).toEqual([1, '']);
    first = JSON.parse(stdout);
    expect(first.counts).toEqual({
      matched: 1,
      settles: 1,
      unknown_to_drydock: 2,
      missing_at_provider: 1,
      amount_differs: 1,
      duplicate: 1,
      recorded_as_failed: 1,
    });
    expect(first.exceptions).toHaveLength(7);
    expect(first.currencies).toMatchObject([
      { statement: { amount: '260.01' }, recorded: { amount: '60' }, difference: '200.01' },
    ]);
    expect(stdout).not.toContain('quillon');
    const words = (await cli(file, '--tool', 'refund', ...PERIOD)).stdout;
    expect(words).toContain('$40.00, recorded as not made');
    expect(words).not.toContain('declined');
    expect((await readActions(server)).at(-1)).toMatchObject({
      action: 'statement.reconcile',
      detail: { text: 'january.csv', file_sha256: createHash('sha256').update(file).digest('hex') },
    });

    const refused = await caseOf(server, parked.id, 3).act('resolve', { verdict: 'did_not_happen' }, before);
    expect([refused.status, refused.json.error.message]).toEqual([
      409,
      expect.stringContaining('lists this write as paid: $50.00 as re_5'),
    ]);
  });

  test('the same file adds nothing, even twice at once, and another that repeats its rows adds no review', async () => {
    const query = 'tool=refund&from=2021-01-01&to=2199-01-01';
    expect((await load(file, query)).result).toMatchObject({ id: first.id, repeated: true });
    const both = await Promise.all([1, 2].map(() => load(`Title\n${file}`, query)));
    expect(new Set(both.map(({ result }) => result.id)).size).toBe(1);
    expect((await get('/api/statements')).statements).toHaveLength(2);
    expect(await openCount()).toBe(7);
  });

  test('the export has every row and write once, adds up, and cannot run as a formula', async () => {
    const lines = parse((await server.request('GET', `/api/statements/${first.id}/results.csv`)).text, {
      columns: true,
      bom: true,
    });
    expect(lines.map(({ row }) => row).sort()).toEqual(['', '2', '3', '4', '5', '6', '7', '8']);
    expect(lines.flatMap((line) => line.recorded_amount || []).sort()).toEqual(['10', '20', '30']);
    expect(lines.map(({ id }) => id)).toContain("'=1+1");
  });

  test('an exception leaves the inbox when it is explained, or its write is settled as paid', async () => {
    await caseOf(server, parked.id, 3).confirm(paid(parked.input, 're_5'));
    expect(await openCount()).toBe(6);
    const explain = () =>
      post(`/api/statements/${first.id}/explain`, { result: 'unknown_to_drydock', text: 'Made in the dashboard' });
    expect((await explain()).json).toEqual({ explained: 2 });
    expect((await explain()).status).toBe(409);
    expect(await openCount()).toBe(4);
    const later = (await load(file, 'tool=refund&from=2021-01-01&to=2199-01-01')).result;
    expect(later).toMatchObject({ repeated: false, counts: { matched: 2, settles: 0 }, open: 4 });
    expect((await get(`/api/statements/${later.id}/exceptions`)).exceptions[0].explanation.text).toBe(
      'Made in the dashboard',
    );
  });

  test('another project sees none of it, and is compared only with its own writes', async () => {
    const outsider = { token: await server.createToken('admin', 'outside', 'outside') };
    expect([
      await openCount(outsider),
      (await get('/api/statements', outsider)).statements,
      (await get('/api/audit/writes', outsider)).writes,
    ]).toEqual([0, [], []]);
    for (const part of ['', '/exceptions', '/results.csv'])
      expect(await get(`/api/statements/${first.id}${part}`, outsider)).toEqual(
        await get(`/api/statements/${randomUUID()}${part}`, outsider),
      );
    expect((await post(`/api/statements/${first.id}/explain`, { position: 4, text: 'No' }, outsider)).status).toBe(404);
    const own = await load(`${HEADER}\nre_1,10.00,USD,${NOW},`, 'tool=refund', outsider);
    expect(own.result.counts).toMatchObject({ matched: 0, unknown_to_drydock: 1, missing_at_provider: 0 });
  });

  test('the audit page lists and exports every write', async () => {
    const { writes } = await get('/api/audit/writes?tool=refund');
    expect(writes.map(({ amount, outcome }) => `${amount} ${outcome}`)).toEqual([
      '50 done',
      '40 declined',
      '30 done',
      '20 done',
      '10 done',
    ]);
    const { sentAt, runId, seq } = writes[2];
    expect((await get(`/api/audit/writes?before=${sentAt}_${runId}_${seq}`)).writes).toEqual(writes.slice(3));
    expect((await get('/api/audit/writes?to=2020-01-01')).writes).toEqual([]);
    const lines = parse((await server.request('GET', '/api/audit/writes.csv')).text, { columns: true, bom: true });
    expect(lines.map((line) => line.provider_id)).toEqual(['re_5', '', 're_3', 're_2', 're_1']);
  });

  test('columns are chosen once and remembered, and agreement exits with 0', async () => {
    const input = { order: 'ORD-9', cents: 125_000 };
    const other = await drive(server);
    await other.call('pay_cash', input, paid(input, 're_9'));
    const table = `Erstattungen\n\nBeleg;Betrag;Währung;Datum\nre_9;(1.250,00);USD;${NOW}\n;;;\nSumme;(1.250,00);;\n`;
    const { error } = await load(table, 'tool=pay_cash');
    expect(error.details.columns).toContainEqual({ name: 'Beleg', example: 're_9' });
    const map = ['id=Beleg', 'amount=Betrag', 'currency=Währung', 'time=Datum'].flatMap((one) => ['--map', one]);
    expect(await cli(table, '--tool', 'pay_cash', ...map)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('All agrees'),
    });
    expect((await load(`Februar\n${table}`, 'tool=pay_cash')).result.counts.matched).toBe(1);
    expect((await load(table, 'tool=pay_cash&choose=true')).error.details.found).toMatchObject({ amount: 'Betrag' });
  });

  test('a missing write leaves the inbox once a later statement matches it', async () => {
    const [before, query] = [await openCount(), 'tool=pay_cash&from=2021-01-01&to=2199-01-01'];
    const partial = (await load(HEADER, query)).result;
    expect(await openCount()).toBe(before + 1);
    await load(`${HEADER}\nre_9,1250.00,USD,${NOW},`, query);
    expect(await openCount()).toBe(before);
    expect(await get(`/api/statements/${partial.id}`)).toMatchObject({ counts: partial.counts, open: 0 });
    expect((await get(`/api/statements/${partial.id}/exceptions`)).exceptions[0].explanation).toBeUndefined();
    expect((await load(`Again\n${HEADER}`, query)).result.open).toBe(1);
  });

  test('a workbook’s table is found on its second sheet, and its numbers are read as they show', async () => {
    const { result } = await load(readFileSync(join(import.meta.dirname, 'refunds.fixture.xlsx')));
    expect((await get(`/api/statements/${result.id}/exceptions`)).exceptions).toMatchObject([
      { payment: { row: 4, id: 're_sheet', amount: '19.99', currency: 'USD', at: Date.UTC(2020, 0, 1, 12) } },
    ]);
  });

  test('what cannot be read with certainty is refused, exits with 2, and leaves nothing', async () => {
    const good = `${HEADER}\nre_leftover,1,USD,2020-01-01,\n`;
    const actions = (await readActions(server)).length;
    expect(await cli(`${good}re_2,"1,250",USD,2020-01-01,`, '--tool', 'pay')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Row 3, column “amount”: “1,250” could be 1250 or 1.25'),
    });
    const workbook = readFileSync(join(import.meta.dirname, 'refunds.fixture.xlsx'));
    for (const [body, message] of [
      [`${good}re_2,"1,USD`, 'Row 3, column 2: a quote is never closed'],
      [`${good}${'x'.repeat(300_000)}`, 'over the limit'],
      [workbook.subarray(0, 900), 'damaged or cut short'],
      ['', 'empty'],
      [HEADER, 'lists no payments'],
      [new Uint8Array(2000), 'No header'],
    ])
      expect((await load(body)).error.message).toContain(message);
    expect((await load(good, 'tool=refnud')).error.code).toBe('unknown_tool');
    expect([(await readActions(server)).length, await tablesHolding(server, 're_leftover')]).toEqual([actions, []]);
  });

  test('erasing a person or a run reaches the rows about them, and the store still verifies', async () => {
    const identifiers = ['tamarind@example.com'];
    expect(lastLine(await post('/api/person/find', { identifiers })).result).toEqual({
      runs: [],
      groups: [],
      texts: 3,
    });
    await post('/api/person/erase', { identifiers, runs: [], reason: 'Asked' });
    await post(`/api/runs/${run.id}/abandon`, { expectedHead: (await get(`/api/runs/${run.id}`)).headHash });
    expect((await post(`/api/runs/${run.id}/erase`, { reason: 'Asked' })).status).toBe(204);
    for (const word of ['tamarind', 'marigold', 'quillon']) expect(await tablesHolding(server, word)).toEqual([]);
    expect((await get(`/api/statements/${first.id}`)).currencies).toEqual(first.currencies);
    expect(lastLine(await post('/api/audit/verify', {})).result.verdict).toBe('intact');
  });

  test('a write that was to be tried once more is not sent unasked once a statement lists it as paid', async () => {
    const sent = [];
    const refund = defineTool({
      name: 'refund',
      run: (_, { key }) => Promise.reject(new Error(`timeout ${sent.push(key)}`)),
    });
    const job = defineWorkflow({ name: 'job', run: (context, order) => context.tool(refund, { order, cents: 3300 }) });
    const app = harness(server).appOf({ tools: [refund], workflows: [job] });
    async function toTryAgain(order) {
      const { run: id } = await app.run(job, order, { id: order });
      await caseOf(server, id, 1).act('resolve', { verdict: 'try_again' });
      return {
        retry: () => app.run(job, order, { id: order }).then(() => caseOf(server, id, 3)),
        row: `re_${order},33.00,usd,${NOW},${sent.at(-1)}`,
      };
    }
    const [waiting, paused] = [await toTryAgain('ORD-81'), await toTryAgain('ORD-82')];
    await post('/api/pause', { tool: 'refund' });
    const held = await paused.retry();
    await post('/api/unpause', { tool: 'refund' });
    await load([HEADER, waiting.row, paused.row].join('\n'), 'tool=refund');

    expect((await (await waiting.retry()).view()).hold).toMatchObject({ reason: 'unknown', waiting: true });
    expect((await get('/api/decisions?kind=paused')).items).toMatchObject([
      { leftOut: expect.stringContaining('re_ORD-82') },
    ]);
    expect((await held.act('resolve', { verdict: 'send', seen: undefined })).status).toBe(409);
    expect(sent).toHaveLength(2);
  });

  describe('a write that a person has let through is held again once a statement lists an earlier try as paid', () => {
    /** `attempt` invokes the agent, whose first try times out. `seqs` are of that try, the held one, and the one held again. */
    async function expectHeldAgain({ id, attempt, sent, seqs: [tried, held, heldAgain] }) {
      const row = `re_${id},33.00,usd,${NOW},${sent[0]}`;
      const send = (seq, more?) => caseOf(server, id, seq).act('resolve', { verdict: 'send', ...more });
      await caseOf(server, id, tried).act('resolve', { verdict: 'try_again' });
      await post('/api/pause', { tool: 'refund' });
      await attempt();
      await post('/api/unpause', { tool: 'refund' });
      expect((await send(held)).status).toBe(200);
      await load([HEADER, row].join('\n'), 'tool=refund');

      await attempt();
      await attempt();
      expect(sent).toHaveLength(1);
      const { hold, statementRows } = await caseOf(server, id, heldAgain).view();
      expect([hold.waiting, hold.release]).toEqual([true, undefined]);
      expect(statementRows).toMatchObject([{ payment: { id: `re_${id}` } }]);
      expect(await inboxOf(server, id)).toEqual([`held:${heldAgain}`]);
      expect((await send(heldAgain, { seen: undefined })).status).toBe(409);

      expect((await send(heldAgain, { evidence: 'It bounced' })).json.hold.release.evidence).toBe('It bounced');
      // The same row on another statement is no news.
      await load([HEADER, row, `re_other,1.00,usd,${NOW},`].join('\n'), 'tool=refund');
      await attempt();
      expect(sent).toEqual([sent[0], sent[0]]);
      expect(lastLine(await post('/api/audit/verify', {})).result.verdict).toBe('intact');
    }

    test('where it stands, in a workflow', async () => {
      const sent = [];
      const refund = defineTool({
        name: 'refund',
        run: (_, { key }) => Promise.reject(new Error(`timeout ${sent.push(key)}`)),
      });
      const job = defineWorkflow({
        name: 'job',
        run: (context, order) => context.tool(refund, { order, cents: 3300 }),
      });
      const app = harness(server).appOf({ tools: [refund], workflows: [job] });
      const attempt = () => app.run(job, 'ORD-83', { id: 'ORD-83' });
      await expectHeldAgain({ id: (await attempt()).run, attempt, sent, seqs: [1, 3, 3] });
    });

    test('at a later step, in a conversation', async () => {
      const sent = [];
      const desk = new Desk(server, { after: () => sent.push(desk.paid.at(-1).key) && timeOut() });
      const attempt = () => desk.ask('refund ORD-84 3300');
      await attempt();
      await expectHeldAgain({ id: desk.id, attempt, sent, seqs: [3, 5, 7] });
    });
  });
});
