/** The rules, one by one, through a real server: each test is a conversation and what its retries are told. */
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { caseOf, drive, inboxOf, PAYMENT_TOOLS, paid } from '@/test/payments';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';
import { addRange } from './ranges';

const ten = { order: 'ORD-1', cents: 10 };

describe.each(FEATURE_ENGINES)('later turns on %s', (engine) => {
  const server = useServer(engine, { tools: PAYMENT_TOOLS });

  /** A thread whose first turn is over. Each call of the result is one later invoke. */
  async function conversation() {
    const first = await drive(server);
    await first.model('hello', 'Hello.');
    await first.release();
    const invoke = async (work) => {
      const run = (await drive(server, { id: first.id })).fork();
      const result = await work(run);
      await run.release();
      return result;
    };
    return Object.assign(invoke, { first, id: first.id });
  }

  /** Says which of its calls were copies. */
  const payTurn =
    (hash, times = 1, input = ten) =>
    async (run) => {
      const copies = [(await run.model(hash)).settled];
      for (let n = 0; n < times; n++) copies.push((await run.call('pay', input)).settled);
      return [...copies, (await run.model(`${hash} paid`, 'Paid.')).settled];
    };

  test('a retried turn is answered with copies, also after a restart, and two equal writes stay two', async () => {
    const invoke = await conversation();
    expect(await invoke(payTurn('A', 2))).toEqual([false, false, false, false]);
    await server.restart();
    expect(await invoke(payTurn('A', 2))).toEqual([true, true, true, true]);
    const [, , , , , one, , two, , , , , reply, copy, copied, second] = (await invoke.first.events()).map(
      ({ payload }) => payload,
    );
    expect([copy.idempotency_key, second.idempotency_key]).toEqual([one.idempotency_key, two.idempotency_key]);
    expect(copied.deduplicated_from).toEqual({ run_id: invoke.id, seq: 5 });
    expect(reply.usage).toEqual({ input_tokens: 0, output_tokens: 0 });
  });

  test('an equal write in a new turn runs, and is raised for review', async () => {
    const invoke = await conversation();
    // No other thread has paid this order, so only the second payment is a repeat.
    const own = { ...ten, order: 'ORD-2' };
    await invoke(payTurn('A', 1, own));
    expect(await invoke(payTurn('B', 1, own))).toEqual([false, false, false]);
    expect(await inboxOf(server, invoke.id)).toEqual(['review:11']);
    expect((await caseOf(server, invoke.id, 11).view()).write.repeats).toBe(5);
  });

  test('without a write to protect, answers and reads are fresh; with one, the latest are copied', async () => {
    const invoke = await conversation();
    const look = (balance, pays) => async (run) => {
      await run.model('A');
      const { output = balance } = await run.call('balance', {}, balance);
      if (pays) await run.call('pay', ten);
      await run.model(`A ${output}`, 'Done.');
      return output;
    };
    expect([await invoke(look(100, false)), await invoke(look(90, true)), await invoke(look(80, true))]).toEqual([
      100, 90, 90,
    ]);
  });

  test('a confirmed write is copied to a retry that looks different, even after another question', async () => {
    const invoke = await conversation();
    await invoke(async (run) => [await run.model('A'), await run.begin('pay_large', ten)]);
    await invoke.first.resolve(paid(ten, 're_operator'));
    await invoke((run) => run.model('B', 'Fine.'));
    const retry = async (run) => {
      await run.model(`A at ${run.seq}`);
      const { json } = await run.post(
        'client-tool-intent',
        `{"seq":${run.seq},"tool":"pay_large","input":{"cents":10.0,"order":"ORD-1"}}`,
      );
      return json.output?.receipt;
    };
    expect(await invoke(retry)).toBe('re_operator');
    expect(await invoke(retry)).toBeUndefined();
  });

  test('a checkpoint resume is given the write it had not seen, and then makes the next', async () => {
    const invoke = await conversation();
    await invoke(async (run) => [
      await run.model('A'),
      await run.call('pay', ten),
      await run.intent('model', { request_hash: 'A2' }),
    ]);
    const resumed = await invoke(async (run) => [
      await run.model('A2'),
      await run.call('pay', ten),
      await run.begin('pay_large', ten),
    ]);
    expect(resumed[1].settled).toBe(false);
    await invoke.first.resolve(paid(ten));
    expect(
      await invoke(async (run) => [(await run.call('pay', ten)).settled, (await run.call('pay_large', ten)).settled]),
    ).toEqual([true, true]);
  });

  test.each(['pay', 'pay_once'])(
    'a failed %s runs again under its first key, unless the agent had worked around it',
    async (tool) => {
      const invoke = await conversation();
      const decline = (workAround) => async (run) => {
        await run.model('A');
        const { json } = await run.begin(tool, ten);
        if (!json.settled) await run.fail();
        if (workAround) await run.call('notify', {}, 'paid another way');
        return json;
      };
      const { idempotency_key } = await invoke(decline(false));
      expect(await invoke(decline(true))).toMatchObject({ settled: false, idempotency_key });
      expect(await invoke(decline(true))).toMatchObject({
        settled: true,
        output: { __salvor_error: { message: 'declined' } },
      });
    },
  );

  test('a failed model call is closed on a later path, and blocks only on the first path', async () => {
    const invoke = await conversation();
    await invoke((run) => run.intent('model', { request_hash: 'A' }));
    expect(await invoke.first.state()).toBe('stalled');
    expect(await invoke(payTurn('A'))).toEqual([false, false, false]);

    const run = await drive(server);
    await run.intent('model', { request_hash: 'A' });
    await run.release();
    await (await drive(server, { id: run.id })).release();
    expect([await run.state(), await inboxOf(server, run.id)]).toEqual(['blocked', ['blocked:1']]);
    await caseOf(server, run.id, 1).act('resolve', { verdict: 'did_not_happen' });
    expect((await (await drive(server, { id: run.id })).fork().model('B', 'Hi.')).settled).toBe(false);
  });

  test('an attempt that loses its lease and opens again goes on as the same attempt', async () => {
    const run = await drive(server);
    await run.model('A');
    await run.begin('pay_large', ten);
    await run.resolve(paid(ten));
    const next = { seq: 5, request_hash: 'A2' };
    expect((await run.post('client-model-intent', next)).status).toBe(404);
    await (await drive(server, { id: run.id })).post('client-model-intent', next);
    expect((await server.request('GET', `/api/runs/${run.id}`)).json).toMatchObject({ attempts: 1, branches: 0 });
  });

  test('the rules leave other runs alone', async () => {
    const run = await drive(server, { thread: false });
    await payTurn('A')(run);
    await run.release();
    expect(await payTurn('A')((await drive(server, { id: run.id })).fork())).toEqual([false, false, false]);
  });

  test('past the window, the same request is a new one', async () => {
    await server.restart({ retryWindow: 0.3 });
    const invoke = await conversation();
    await invoke(payTurn('A'));
    await sleep(350);
    expect(await invoke(payTurn('A'))).toEqual([false, false, false]);
  });
});

test('ranges merge when they touch', () => {
  const ranges = [9, 1, 3, 2, 7].reduce((set, value) => addRange(set, value), []);
  expect(ranges).toEqual([
    [1, 3],
    [7, 7],
    [9, 9],
  ]);
  expect(addRange(ranges, 4, 8)).toEqual([[1, 9]]);
});
