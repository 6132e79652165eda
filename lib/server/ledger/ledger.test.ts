import { createHash, randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { withStore } from '@/test/inspect-store';
import { drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { startServer } from '@/test/server';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

const order = { order: 'ORD-1', cents: 100 };

describe.each(FEATURE_ENGINES)('the ledger on %s', (engine) => {
  const server = useServer(engine, { tools: PAYMENT_TOOLS });

  test('keeps every acknowledged event and every lease through kill -9, on an unbroken chain that cannot be edited', async () => {
    const runs = await Promise.all(Array.from({ length: 8 }, () => drive(server)));
    const acknowledged = runs.map(() => 0);
    const writing = runs.map(async (run, at) => {
      while ((await run.append('NodeEntered', { node: 'é\t\n-' }).catch(() => null))?.status === 200)
        acknowledged[at] = run.seq;
    });
    await expect.poll(() => Math.min(...acknowledged), { timeout: 20_000 }).toBeGreaterThan(20);
    await server.kill();
    await Promise.all(writing);
    await server.restart();
    for (const [at, run] of runs.entries()) {
      const { length } = await run.events();
      expect(length - acknowledged[at]).toBeOneOf([0, 1]);
      expect((await run.append('NodeExited', { node: 'n' }, length)).status).toBe(200);
    }

    await withStore(server, async ({ query }) => {
      const heads = new Map();
      for (const [id, seq, envelope, hash] of await query(
        'select run_id, seq, envelope, hash from events order by 1, 2',
      )) {
        const text = ['salvor.chain.v1', heads.get(id) ?? '0'.repeat(64), id, seq, envelope].join('\n');
        expect(hash).toBe(createHash('sha256').update(text).digest('hex'));
        heads.set(id, hash);
      }
      expect(new Map(await query('select id, head_hash from runs'))).toEqual(heads);
      for (const edit of ["update events set kind = ''", 'delete from events', 'truncate events']) {
        await expect(query(edit)).rejects.toThrow('append-only');
      }
    });
  });

  test('of many requests for one position, one is written', async () => {
    const run = await drive(server);
    const answers = await Promise.all(
      Array.from({ length: 12 }, (_, n) => run.append('NodeEntered', { node: `${n}` }, 1)),
    );
    expect(answers.filter(({ status }) => status === 200)).toHaveLength(1);
    expect(await run.events()).toHaveLength(2);
  });

  test('in a crowd that fills several batches, each refund gets one go-ahead and its equals are held', async () => {
    const runs = await Promise.all(Array.from({ length: 90 }, () => drive(server)));
    const orders = runs.map((_, at) => `ORD-crowd-${at % 30}`);
    const answers = await Promise.all(runs.map((run, at) => run.begin('refund', { order: orders[at], cents: 100 })));
    expect(orders.filter((_, at) => answers[at].status === 200).sort()).toEqual(orders.slice(0, 30).sort());
    expect(answers.filter(({ json }) => json.error?.details?.cause === 'held')).toHaveLength(60);
  });

  test('a recorded call is judged by the declaration it was made under, and a declared key outlives the server', async () => {
    const run = await drive(server, { thread: false });
    const { idempotency_key } = await run.call('pay_once', order);
    await run.begin('pay', order);
    const { 'pay.toml': _removed, ...rest } = PAYMENT_TOOLS;
    await server.restart({ tools: rest });

    expect((await run.complete({ ...paid(order), receipt: 'wrong' })).json.error.message).toMatch('$.receipt');
    expect((await run.complete(paid(order))).status).toBe(200);
    expect((await run.post('client-tool-intent', { seq: 3, tool: 'pay', input: order })).json.settled).toBe(true);
    expect(await run.call('pay_once', { ...order, memo: 'Again' })).toMatchObject({
      settled: true,
      idempotency_key,
      output: { cents: 100 },
    });
    expect((await run.begin('pay', order)).json.error.code).toBe('unknown_tool');
    const otherAmount = await run.post('client-tool-intent', {
      seq: 7,
      tool: 'pay_once',
      input: { ...order, cents: 7 },
    });
    expect(otherAmount.json.error.details.cause).toBe('held');
    await server.restart({ tools: PAYMENT_TOOLS });
  });
});

test('two servers on one Postgres never act on an old view of a run', async () => {
  const first = await startServer('postgres', { tools: PAYMENT_TOOLS });
  const second = await startServer('postgres', { tools: PAYMENT_TOOLS, store: first.store });
  try {
    let turn = 0;
    const alternating = { ...first, request: (...call) => [first, second][turn++ % 2].request(...call) };
    const spread = await drive(alternating);
    for (let step = 0; step < 5; step++) await spread.call('pay', { ...order, cents: step });
    expect(await spread.events()).toHaveLength(11);

    const run = await drive(first);
    await run.begin('pay', order);
    await second.request('POST', `/v1/runs/${run.id}/resolve`, { body: { output: paid(order, 're_operator') } });
    expect((await run.post('client-tool-intent', { seq: 1, tool: 'pay', input: order })).json.error.code).toBe(
      'unknown_run',
    );

    const { id, input } = await park(first);
    const body = () => ({ output: paid(input, `re_${randomUUID()}`) });
    const racing = [first, second, first, second].map((one) =>
      one.request('POST', `/v1/runs/${id}/resolve`, { body: body() }),
    );
    expect((await Promise.all(racing)).map(({ status }) => status).sort()).toEqual([200, 409, 409, 409]);
  } finally {
    await Promise.all([first.kill(), second.kill()]);
  }
});
