import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hashJson } from '@/lib/json/hash';
import { prettyJson } from '@/lib/json/pretty';
import { toJson } from '@/lib/json/print';
import { caseOf, drive, inboxOf, PAYMENT_TOOLS, paid } from '@/test/payments';
import { chainOf, salvorLog, writeSalvorStore } from '@/test/salvor-store';
import { runCli } from '@/test/server';
import { FEATURE_ENGINES, scratchDir } from '@/test/store';
import { useServer } from '@/test/use-server';

const input = { order: 'ORD-1', cents: 4200 };
const refund = (name = 'thread') =>
  salvorLog(name).model('q1').write('pay', input, paid(input)).model('q1+', 'Refunded.');
const store = (logs, options?) => writeSalvorStore(join(scratchDir(), 'salvor.db'), logs, options);
function file(content) {
  const path = join(scratchDir(), 'file');
  writeFileSync(path, content);
  return path;
}

describe.each(FEATURE_ENGINES)('importing on %s', (engine) => {
  const server = useServer(engine, { tools: PAYMENT_TOOLS });
  const drydock = (...args) => runCli(args, { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });
  const detail = async ({ id }) => (await server.request('GET', `/api/runs/${id}`)).json;
  async function imported(...args) {
    const { code, stdout, stderr } = await drydock('import', '--json', ...args);
    return { code, stderr, ...JSON.parse(stdout || '{}') };
  }

  test.concurrent.each([1, 2, 3])(
    'a schema %i store keeps its bytes, times and hashes, and is left as it was',
    async (schema) => {
      const log = refund();
      log.envelopes[4] = log.envelopes[4].replace('"receipt"', '"id":9007199254740993,"fee":2.10,"receipt"');
      const path = store([log], { schema, wal: true });
      const files = () =>
        readdirSync(dirname(path)).map((name) => [name, readFileSync(join(dirname(path), name), 'hex')]);
      const before = files();
      expect(await imported(path)).toMatchObject({ code: 0, added: 1, events: 7, chained: schema > 1 });
      expect(files()).toEqual(before);
      expect((await server.request('GET', `/v1/runs/${log.id}`)).json.last_recorded_at).toBe(
        '2026-08-30T12:00:00.000000061Z',
      );
      expect((await server.request('GET', `/v1/client-runs/${log.id}/log`)).text).toBe(`{"log":[${log.envelopes}]}`);
      expect(await detail(log)).toMatchObject({
        headHash: chainOf(log).at(-1),
        state: 'idle',
        startedAt: Date.parse('2026-08-30T12:00:00Z'),
      });
    },
  );

  test.concurrent('a second import adds only what is new, and names what conflicts', async () => {
    const [same, grown, other] = [refund(), refund(), refund()];
    await imported(store([same, grown, other]));
    const rival = salvorLog('thread', other.id).model('another question', 'No.');
    expect(await imported(store([same, grown.model('q2', 'Welcome.'), rival, refund()]))).toMatchObject({
      code: 1,
      added: 1,
      extended: 1,
      unchanged: 1,
      events: 9,
      failed: [{ runId: other.id, problem: expect.stringContaining('different log') }],
    });
    expect(await detail(grown)).toMatchObject({ headHash: chainOf(grown).at(-1), branches: 1 });
  });

  test.concurrent('broken runs are named and left out whole, however long', async () => {
    const [sound, changed, cut, emptied, illegal, long] = Array.from({ length: 6 }, () => refund());
    for (let step = 0; step < 400; step++) for (const log of [illegal, long]) log.model(`step ${step}`, 'Yes.');
    illegal.add('ToolCallCompleted', { seq: 3, output: null });
    const sql = `update events set envelope = replace(envelope, '4200', '4201') where run_id = '${changed.id}';
      delete from events where run_id = '${cut.id}' and seq > 4 or run_id = '${emptied.id}'`;
    const report = await imported(store([sound, changed, cut, emptied, illegal, long], { sql }));
    expect(report).toMatchObject({ code: 1, added: 2 });
    expect(Object.fromEntries(report.failed.map(({ runId, seq }) => [runId, seq]))).toEqual({
      [changed.id]: 3,
      [cut.id]: 5,
      [emptied.id]: 0,
      [illegal.id]: 807,
    });
    expect((await detail(illegal)).error.code).toBe('unknown_run');
    expect(await detail(long)).toMatchObject({ length: 807, headHash: chainOf(long).at(-1) });
  });

  test.concurrent('an anchor catches a rewritten run and a deleted one', async () => {
    const [sound, original, deleted] = [refund(), refund(), refund()];
    const runs = [sound, original, deleted].map((log) => ({ run: log.id, len: 3, hash: chainOf(log)[2] }));
    const anchor = file(JSON.stringify({ anchor: 'salvor.anchor.v1', chain: 'salvor.chain.v1', runs }));
    const report = await imported(
      store([sound, salvorLog('thread', original.id).model('forged', 'Yes.')]),
      '--anchor',
      anchor,
    );
    expect(report).toMatchObject({ code: 1, added: 1, failed: [{ runId: original.id }, { runId: deleted.id }] });
  });

  test.concurrent('a history and JSON Lines give the store’s hashes, with a BOM, CRLF, any order and unknown kinds', async () => {
    const [one, two, three] = [refund('a "}{" \u2028 name').add('Invented', { a: [1] }), refund(), refund()];
    const windows = (text) => file(`\ufeff${text.replaceAll('\n', '\r\n')}\r\n`);
    expect(await imported(windows(prettyJson(`[${one.envelopes}]`)))).toMatchObject({ code: 0, added: 1 });
    expect(
      await imported(windows([...two.envelopes, ...three.envelopes, two.envelopes[0]].reverse().join('\n'))),
    ).toMatchObject({ code: 0, added: 2 });
    for (const log of [one, two, three]) expect((await detail(log)).headHash).toBe(chainOf(log).at(-1));
    expect(JSON.parse((await drydock('history', one.id, '--json')).stdout).at(-1).event.kind).toBe('Invented');
  });

  test.concurrent('a bad line costs only its own run', async () => {
    const [bad, sound] = [refund(), refund()];
    bad.envelopes[3] = bad.envelopes[3].replace('4200', 'NaN');
    expect(await imported(file([...bad.envelopes, ...sound.envelopes].join('\n')))).toMatchObject({
      code: 1,
      added: 1,
      failed: [{ runId: bad.id, problem: expect.stringMatching(/^the event at line 4 is not JSON: \w+/) }],
    });
  });

  test.concurrent.each([
    ['', 'holds no events'],
    ['order,cents\n', 'line 1 is not an event'],
    ['{"runs":[]}', 'run_id is required'],
    [`[${refund().envelopes[0]},`, 'cut short'],
    ['SQLite format 3\0 and nothing more', 'cannot be read as a Salvor store'],
  ])('%j is not a store, and says so', async (content, cause) => {
    expect(await imported(file(content))).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  });

  test('a graph’s fork stands beside its origin, and a prompt shows where a thread diverged', async () => {
    const graph = (forked_from?) => {
      const log = salvorLog('');
      log.envelopes.length = 0;
      return log
        .add('GraphRunStarted', { graph_hash: 'g', input: {}, forked_from })
        .add('NodeEntered', { node: 'settle' });
    };
    const origin = graph();
    const fork = graph({
      run_id: origin.id,
      through_seq: 0,
      from_node: 'settle',
      graph_hash: 'g',
      acknowledged_writes: [],
    });
    const asked = [{ role: 'human', content: 'Refund it' }];
    const told = (content) => [
      ...asked,
      { role: 'ai', content: '', tool_calls: [{ name: 'tool', args: {} }] },
      { role: 'tool', content },
    ];
    const thread = salvorLog('thread')
      .model('q1', '', asked)
      .write('notify', {}, {})
      .model('paid', 'Done.', told('paid'))
      .model('void', 'No.', told('void'));
    await imported(store([origin, fork, thread]));
    const branches = async ({ id }) => (await server.request('GET', `/api/runs/${id}/branches`)).json;
    for (const log of [origin, fork])
      expect((await branches(log)).kin).toEqual({ origin: origin.id, fork: fork.id, node: 'settle' });
    expect((await branches(thread)).branches).toMatchObject([{ start: 7, title: 'Diverged at step 5 (inferred)' }]);
  });

  test('a write parked on a later turn is resolved here, and its retry does not pay again', async () => {
    const large = { order: 'ORD-2', cents: 240000 };
    const log = refund().model('q2').write('pay_large', large);
    await imported(store([log]));
    expect(await inboxOf(server, log.id)).toEqual(['parked:9']);
    expect((await server.request('GET', `/api/runs/${log.id}/branches`)).json.branches).toMatchObject([
      { start: 7, title: 'Turn 2 (inferred)' },
    ]);
    expect((await caseOf(server, log.id, 9).confirm(paid(large))).status).toBe(200);

    const first = await drive(server, { id: log.id });
    expect([await first.model('q1'), await first.call('pay', input)]).toMatchObject([
      { settled: true },
      { settled: true, idempotency_key: `sha256:${log.id}/3` },
    ]);
    await first.release();
    const retry = (await drive(server, { id: log.id })).fork();
    await retry.model('q2');
    expect(await retry.call('pay_large', large)).toMatchObject({
      settled: true,
      output: paid(large),
      idempotency_key: `sha256:${log.id}/9`,
    });
  });

  test('a declared key still spans the thread, and a claimed write is not taken for a retry', async () => {
    const log = salvorLog('thread').model('q1');
    log.write('pay_once', input, paid(input), {
      key: hashJson(toJson({ run: log.id, tool: 'pay_once', order: input.order })),
    });
    await imported(store([log.model('q1+').write('pay', input, paid(input)).model('q1++', 'Done.')]));
    const next = (await drive(server, { id: log.id })).fork();
    await next.model('q2');
    expect([await next.call('pay_once', input), await next.call('pay', input)]).toMatchObject([
      { settled: true },
      { settled: false },
    ]);
  });

  test('what was imported is searchable, is in the register, verifies, and comes back from a bundle unchanged', async () => {
    const log = salvorLog('thread')
      .model('q1')
      .write('pay_large', { order: 'ORD-77310', cents: 5 }, { ok: true }, { settled_by: 'operator' });
    await imported(store([log]));
    await expect
      .poll(async () => (await server.request('GET', '/api/runs?q=77310')).json.runs, { timeout: 15_000 })
      .toMatchObject([{ id: log.id }]);
    expect((await server.request('GET', '/api/audit/register?from=2026-08-30&to=2026-08-30')).json.items).toMatchObject(
      [{ runId: log.id, exceptions: ['no_actor'] }],
    );
    expect((await drydock('verify')).code).toBe(0);
    const bundle = file('');
    await drydock('export', '--out', bundle);
    expect(await imported(bundle)).toMatchObject({ code: 0, format: 'Drydock bundle', added: 0, events: 0 });
  });

  test.runIf(engine === 'embedded')('an import that is cut off by a crash can be run again', async () => {
    const logs = Array.from({ length: 1500 }, () => refund()).sort((a, b) => a.id.localeCompare(b.id));
    const path = store(logs);
    const interrupted = imported(path);
    await expect.poll(async () => (await detail(logs[0])).length, { timeout: 20_000, interval: 10 }).toBe(7);
    await server.restart();
    expect((await interrupted).code).toBe(1);
    const { code, added, unchanged } = await imported(path);
    expect([code, added + unchanged, unchanged > 0]).toEqual([0, 1500, true]);
  });
});
