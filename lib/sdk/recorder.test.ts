import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { caseOf, inboxOf, PAYMENT_TOOLS, paid } from '@/test/payments';
import { startProxy } from '@/test/proxy';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';
import { Client, Recorder, runIdForThread } from './index';

const order = { order: 'ORD-1', cents: 100 };
const head = { agent_def_hash: 'test', input: null };

describe.each(FEATURE_ENGINES)('the recorder on %s', (engine) => {
  const server = useServer(engine, { tools: PAYMENT_TOOLS, leaseTtl: 0.6 });
  const open = (id = randomUUID(), url = server.url) =>
    Recorder.open(new Client({ url, token: server.token }), id, { head });
  const get = async (path) => (await server.request('GET', path)).json;

  async function job(run, effects) {
    const [now, random] = [await run.now(), await run.random()];
    const reply = await run.model({ hash: 'h' }, async () => ({ value: effects.push('model') }));
    const payment = await run.tool({ name: 'pay', input: order }, async ({ key }) => ({
      value: paid(order, `re_${effects.push(key)}`),
    }));
    await run.release();
    return { now, random, values: [reply.json.text, payment.json.text] };
  }

  test('the steps behind a parked one say that it is parked, and a model call needs its hash', async () => {
    const id = randomUUID();
    async function attempt() {
      const run = await open(id);
      const pay = (cents) =>
        run.tool({ name: 'pay_cash', input: { ...order, cents } }, () => Promise.reject(new Error('late')));
      const endings = await Promise.allSettled([pay(1), pay(2), run.model({}, async () => ({ value: 1 }))]);
      await run.release();
      return endings.map(({ reason }) => reason.code);
    }
    await attempt();
    expect(await attempt()).toEqual(['open_intent', 'open_intent', 'bad_definition']);
  });

  test('overlapping steps take turns, give plain values, and are found by the run’s name', async () => {
    const name = `nightly-${randomUUID()}`;
    const pay = (run, receipt) =>
      run.tool({ name: 'pay', input: order }, async () => ({ value: paid(order, receipt) }));
    const when = (run) => run.tool({ name: 'balance', input: 1 }, async () => ({ value: new Map([[1, new Date(5)]]) }));
    for (const [idOrName, receipt] of [
      [runIdForThread(name), 're_1'],
      [name, 're_again'],
    ]) {
      const run = await open(idOrName);
      const [first, second, now] = await Promise.all([pay(run, receipt), when(run), run.now()]);
      expect([first.value.receipt, second.value, now]).toEqual(['re_1', new Map([[1, new Date(5)]]), expect.any(Date)]);
      await run.finish();
      expect(await get(`/api/runs/${run.id}`)).toMatchObject({ name, state: 'closed', length: 7 });
    }
  });

  test('a step inside a step is refused, and does not hang', async () => {
    const run = await open();
    await expect(run.model({ hash: 'h' }, async () => ({ value: await run.now() }))).rejects.toThrow(
      'inside another step',
    );
    await run.release();
  });

  test('with every first answer lost, each step is made once; a replay then asks nothing per step, and is marked', async () => {
    const seen = [];
    const proxy = await startProxy(server.url, {
      after: (path, body) => seen.push(path + body) && seen.indexOf(path + body) === seen.length - 1,
    });
    const [id, effects] = [randomUUID(), []];
    const first = await job(await open(id, proxy.url), effects);
    expect(await get(`/api/runs/${id}`)).toMatchObject({ length: 7, attempts: 1, state: 'idle' });

    const asked = [];
    proxy.hooks.after = (path) => void (path.endsWith('heartbeat') || asked.push(path.split('/').pop()));
    expect(await job(await open(id, proxy.url), effects)).toEqual(first);
    expect([effects.length, asked]).toEqual([2, ['lease', 'replayed', 'release']]);
    const { steps } = await get(`/api/runs/${id}/steps?from=0&attempt=2`);
    expect(steps.slice(1).map(({ marker }) => marker.how)).toEqual(Array(4).fill('replayed'));
    proxy.close();
  });

  test('a result outlasts a server that is killed while the call runs', async () => {
    const run = await Recorder.open(new Client({ url: server.url, token: server.token, retryMs: 1 }), randomUUID(), {
      head,
    });
    let restarted;
    await run.tool({ name: 'pay_cash', input: order }, async () => {
      await server.kill();
      restarted = server.restart();
      return { value: paid(order) };
    });
    await restarted;
    await run.release();
    expect((await get(`/v1/client-runs/${run.id}/log`)).log[2].event.payload.output).toEqual(paid(order));
  });

  test('a body that loses its lease is stopped, and what it still returns is kept as evidence', async () => {
    const run = await open();
    const call = run.tool({ name: 'pay', input: order }, async ({ signal }) => {
      const stopped = once(signal, 'abort');
      await server.request('POST', `/v1/runs/${run.id}/resolve`, { body: { output: paid(order, 're_operator') } });
      await stopped;
      return { value: paid(order, 're_agent') };
    });
    await expect(call).rejects.toMatchObject({ code: 'lease_lost' });
    await expect(run.now()).rejects.toMatchObject({ code: 'lease_lost' });
    await expect.poll(async () => (await caseOf(server, run.id, 1).view()).reports).toMatchObject([{ kind: 'late' }]);
  });

  test('an untrusted write is claimed as evidence, is never run again unasked, and runs once more under its key when let', async () => {
    const keys = [];
    const pay = (run) =>
      run.tool({ name: 'pay_large', input: order }, async ({ key }) => ({
        value: paid(order, `re_${keys.push(key)}`),
      }));
    const first = await open();
    const invoke = async () => {
      const run = await open(first.id);
      return pay(run).finally(() => run.release());
    };
    await expect(pay(first)).rejects.toMatchObject({
      code: 'tool_needs_resolution',
      facts: { seq: 1, output: { receipt: 're_1' } },
    });
    await expect(pay(first)).rejects.toMatchObject({ code: 'open_intent' });
    await expect(open(first.id)).rejects.toMatchObject({ code: 'lease_held' });
    await first.release();
    await expect(invoke()).rejects.toMatchObject({ code: 'open_intent' });
    expect(await caseOf(server, first.id, 1).view()).toMatchObject({
      reports: [{ kind: 'claimed' }],
      write: { canTryAgain: true },
    });

    await caseOf(server, first.id, 1).act('resolve', { verdict: 'try_again' });
    await expect(invoke()).rejects.toMatchObject({ code: 'tool_needs_resolution', facts: { seq: 3 } });
    await expect(invoke()).rejects.toMatchObject({ code: 'open_intent' });
    expect(keys).toEqual([keys[0], keys[0]]);
  });

  test.each(['lost', 'held up'])(
    'a go-ahead that is %s until people have been paged does not start the write',
    async (fate) => {
      const id = randomUUID();
      let cutOff = false;
      let first = true;
      const proxy = await startProxy(server.url, {
        before: () => cutOff,
        async after(path) {
          if (!path.endsWith('intent') || !first) return false;
          [first, cutOff] = [false, true];
          await Promise.all([
            expect.poll(() => inboxOf(server, id), { timeout: 20_000 }).toEqual(['parked:1']),
            sleep(1100),
          ]);
          cutOff = false;
          return fate === 'lost';
        },
      });
      const run = await open(id, proxy.url);
      let payments = 0;
      const pay = () =>
        run.tool({ name: 'pay_cash', input: order }, async () => ({ value: paid(order, `re_${++payments}`) }));
      await expect(pay()).rejects.toMatchObject({ code: 'open_intent', facts: { seq: 1 } });
      await run.release();
      expect([payments, await inboxOf(server, id)]).toEqual([0, ['parked:1']]);
      proxy.close();
    },
  );

  test('a write whose result is refused parks, and the operator’s declaration beats the agent’s', async () => {
    const run = await open();
    const call = run.tool({ name: 'pay', input: order, declaration: { effect: 'read' } }, async () => ({
      value: 'done',
    }));
    await expect(call).rejects.toMatchObject({ code: 'tool_needs_resolution' });
    await run.release();
    expect((await get(`/api/runs/${run.id}`)).state).toBe('parked');
  });

  test('changed code stops at the first mismatch', async () => {
    const first = await open();
    await job(first, []);
    const again = await open(first.id);
    await expect(again.random()).rejects.toThrow('recorded NowObserved at seq 1, and is now asked for RandomObserved');
    await again.release();
  });

  test('a key from the input holds across runs', async () => {
    let sent = 0;
    const send = async (input, body = async () => ({ value: ++sent })) => {
      const run = await open();
      return run
        .tool({ name: 'wire', input, key: input.id, declaration: { effect: 'write' } }, body)
        .finally(() => run.release());
    };
    expect([(await send({ id: 'A', n: 1 })).json.text, (await send({ id: 'A', n: 1 })).json.text]).toEqual(['1', '1']);
    await expect(send({ id: 'A', n: 2 })).rejects.toMatchObject({ code: 'write_held' });
    await expect(send({ id: 'B' }, () => Promise.reject(new Error('no answer')))).rejects.toThrow('no answer');
    await expect(send({ id: 'B' })).rejects.toMatchObject({ code: 'write_held' });
    await Promise.allSettled([1, 2, 3, 4].map(() => send({ id: 'C' })));
    expect(sent).toBe(2);
  });
});

test('thread ids become version 8 UUIDs, unless they are UUIDs', () => {
  expect(runIdForThread('orders-7781')).toBe('ea14b3ef-42b6-82dc-85bd-7fd80cc53df1');
  expect(runIdForThread('EA14B3EF-42B6-42DC-85BD-7FD80CC53DF1')).toBe('ea14b3ef-42b6-42dc-85bd-7fd80cc53df1');
});
