/** Timeouts, retries and races. None of them may report one thing while a write has done another. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { Client } from '@/lib/sdk/client';
import { Recorder } from '@/lib/sdk/recorder';
import { caseOf, inboxOf } from '@/test/payments';
import { startProxy } from '@/test/proxy';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';
import { defineTool, defineWorkflow, startWorker } from './index';

const WIRE = 'name = "wire"\neffect = "write"\ntrust_completion = true\ninput_schema = {}\noutput_schema = {}';
const server = useServer('postgres', { tools: { 'wire.toml': WIRE }, leaseTtl: 30 });
const { appOf, run, get, log, children } = harness(server);
const SOON = { timeout: 20_000 };
const HOUR = 3_600_000;
const never = () => new Promise(() => {});
const hang = defineTool({ name: 'hang', effect: 'read', run: never });
const nameOf = (error) => error.name;
const stateOf = async (id) => (await get(`/api/runs/${id}`)).state;
const answer = (id, seq = 1) => caseOf(server, id, seq).act('answer', { input: '"yes"' });

function job(body) {
  const [id, workflow] = [randomUUID(), defineWorkflow({ name: `job_${randomUUID()}`, run: body })];
  const app = appOf({ workflows: [workflow] });
  return {
    id,
    app,
    go: (client?) => (client ? appOf({ client, workflows: [workflow] }) : app).run(workflow, null, { id }),
  };
}

function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

describe('a timeout', () => {
  test('fails a read or a model call, aborts its signal, and is the same on replay', async () => {
    const signals = [];
    const read = defineTool({
      name: 'read',
      effect: 'read',
      timeoutMs: 20,
      run: (_, { signal }) => signals.push(signal) && never(),
    });
    const { id, go } = job(async (context) => [
      await context.tool(read, 1).catch(String),
      await context.ask('?', z.any()),
    ]);
    await go();
    await answer(id, 3);
    expect((await go()).output).toEqual(['WorkflowStepTimeout: read ran past its timeout of 20 ms.', 'yes']);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
    const { error } = await run({ run: (context) => context.llm('?', { timeoutMs: 20 }) }, { model: never });
    expect(error.name).toBe('WorkflowStepTimeout');
  });

  test('parks a write whatever the body catches, and keeps its late result as evidence', async () => {
    const { open, opened } = gate();
    const pay = defineTool({ name: 'pay', run: () => opened });
    const { id, go } = job((context) => context.tool(pay, 1, { timeoutMs: 20 }).catch(() => 'not paid'));
    expect(await go()).toMatchObject({ status: 'parked', reason: expect.stringContaining('may have gone through') });
    expect(await inboxOf(server, id)).toEqual(['parked:1']);
    open('re_1');
    await expect.poll(async () => JSON.stringify((await caseOf(server, id, 1).view()).reports), SOON).toContain('re_1');
  });

  test('parks a write that stops when it is told to', async () => {
    const pay = defineTool({ name: 'pay', timeoutMs: 20, run: (_, { signal }) => sleep(HOUR, 0, { signal }) });
    expect((await run({ run: (context) => context.tool(pay, 1).catch(() => 'not paid') })).status).toBe('parked');
  });

  test('ends a question, which then takes no answer, in a branch too', async () => {
    const ask = (context) => context.ask('Pay?', z.any(), { timeoutMs: 1 }).catch(nameOf);
    const proxy = await startProxy(server.url, { before: (path) => path.endsWith('events') && ++appends > 1 });
    let appends = 0;
    const { id, app, go } = job(async (context) => [
      await ask(context),
      await context.parallel([(branch) => branch.ask('Sure?', z.any(), { timeoutMs: 400 }).catch(nameOf)]),
    ]);
    await go(new Client({ url: proxy.url, token: server.token, retryMs: 0 })).catch(() => {});
    proxy.close();
    expect((await answer(id)).json.error.message).toMatch('time for an answer has passed');
    const worker = await startWorker(app);
    await expect.poll(() => stateOf(id), SOON).toBe('closed');
    await worker.stop();
    expect((await go()).output).toEqual(['WorkflowStepTimeout', ['WorkflowStepTimeout']]);
  });

  test('cannot end a question early, and an answer in time stands', async () => {
    const { id, go } = job((context) => context.ask('Pay?', z.any(), { timeoutMs: HOUR }));
    await go();
    const agent = await Recorder.open(new Client({ url: server.url, token: server.token }), id);
    const early = agent.append('Resumed', { input: 'yes', drydock: { timed_out: true } });
    await expect(early).rejects.toThrow('may still be answered');
    await agent.release();
    await answer(id);
    expect((await go()).output).toBe('yes');
  });
});

describe('retries', () => {
  test('pause for longer each time, and are replayed from the log whatever the options have become', async () => {
    let [calls, retries] = [0, 3];
    const flaky = defineTool({
      name: 'flaky',
      effect: 'read',
      run: () => (++calls < 3 ? Promise.reject(new Error('503')) : calls),
    });
    const { id, go } = job(async (context) => [
      await context.tool(flaky, 1, { retries, backoffMs: 8 }),
      await context.ask('?', z.any()),
    ]);
    await go();
    const events = await log(id);
    const pauses = events.flatMap(({ drydock }) => drydock?.retry_in_ms ?? []);
    expect(pauses.map((pause) => Math.floor(pause / 8))).toEqual([1, 2]);
    retries = 0;
    await answer(id, events.length - 1);
    expect([(await go()).output, calls]).toEqual([[3, 'yes'], 3]);
  });

  test('cover a model’s errors, timeouts and misfits, and then give the last error', async () => {
    const replies = [() => Promise.reject(new Error('529')), never, () => 'no', () => '7'];
    const ask = (retries) => {
      const left = [...replies];
      const options = { schema: z.number(), retries, backoffMs: 1, timeoutMs: 50 };
      return run({ run: (context) => context.llm('?', options) }, { model: () => left.shift()() });
    };
    expect((await ask(3)).output).toBe(7);
    expect((await ask(2)).error.message).toMatch('not JSON');
  });

  test('let go of the run for a long pause', async () => {
    const down = defineTool({
      name: 'down',
      effect: 'read',
      retries: 1,
      backoffMs: HOUR,
      run: () => Promise.reject(new Error('503')),
    });
    expect((await run({ run: (context) => context.tool(down, 1) })).status).toBe('waiting');
  });

  test('are never made of a write, even one that the code calls a read', async () => {
    let sent = 0;
    const wire = (effect) =>
      defineTool({ name: 'wire', effect, run: () => Promise.reject(new Error(`lost ${++sent}`)) });
    const call = (effect, options) => run({ run: (context) => context.tool(wire(effect), 1, options) });
    expect(() => appOf({ tools: [{ ...wire('write'), retries: 1 }] })).toThrow('cannot have retries');
    expect((await call('write', { retries: 1 })).error.message).toMatch('cannot have retries');
    expect((await call('read', { timeoutMs: -1 })).error.message).toMatch('timeoutMs must be');
    expect([(await call('read', { retries: 2, backoffMs: 1 })).status, sent]).toEqual(['parked', 1]);
  });
});

describe('a race', () => {
  const napping = (ms, value) => (branch) => branch.sleep(ms).then(() => value);

  test('gives the first to end, ends the others at every depth, and replays', async () => {
    const deepest = gate();
    const deep = defineTool({ name: 'deep', effect: 'read', run: () => [deepest.open(), never()][1] });
    const { id, go } = job(async (context) => [
      await context.race([
        (branch) => branch.tool(hang, 1),
        (branch) => branch.parallel([(inner) => inner.ask('Pay?', z.any()), (inner) => inner.tool(deep, 2)]),
        napping(HOUR, 'late'),
        async (branch) => [branch.channel.set('by', 'clock'), await deepest.opened, 'timed out'][2],
      ]),
      context.channel.get('by'),
      await context.ask('?', z.any()),
    ]);
    expect((await go()).status).toBe('waiting');
    const branches = await children(id);
    const all = [...branches, ...(await children(branches[1]))];
    // A branch that lost before it was opened has no run.
    expect((await Promise.all(all.map(stateOf))).filter((state) => state && state !== 'closed')).toEqual([]);
    await answer(id, (await log(id)).length - 1);
    expect((await go()).output).toEqual(['timed out', 'clock', 'yes']);
  });

  test.each(['write', 'read'])('is won by reaching a write, which the code calls a %s', async (effect) => {
    const began = gate();
    const paid = [];
    const wire = defineTool({
      name: 'wire',
      effect,
      run: (to) => [began.open(), paid.push(to), sleep(100, 'paid')][2],
    });
    const { output } = await run({
      run: (context) =>
        context.race([
          () => began.opened.then(() => 'timed out'),
          (branch) => began.opened.then(() => branch.tool(wire, 'second')),
          (branch) => branch.race([(inner) => inner.tool(wire, `first ${effect}`), never]),
        ]),
    });
    expect([output, paid]).toEqual(['paid', [`first ${effect}`]]);
  });

  test('whose winner’s write is in doubt parks, and goes on with the same winner', async () => {
    let sent = 0;
    const pay = defineTool({ name: 'pay', run: () => Promise.reject(new Error(`lost ${++sent}`)) });
    const { id, go } = job((context) => context.race([napping(HOUR, 'timed out'), (branch) => branch.tool(pay, 1)]));
    expect([(await go()).status, (await go()).status]).toEqual(['parked', 'parked']);
    await caseOf(server, (await children(id))[1], 1).confirm('re_1');
    expect([(await go()).output, sent]).toEqual(['re_1', 1]);
  });

  test('hears an answer that comes while another branch is running', async () => {
    const { id, go } = job((context) =>
      context.race([(branch) => branch.ask('Stop?', z.any()), (branch) => branch.tool(hang, 1)]),
    );
    const outcome = go();
    await expect.poll(async () => stateOf((await children(id))[0]), SOON).toBe('parked');
    await answer((await children(id))[0]);
    expect((await outcome).output).toBe('yes');
  });

  test('that was decided while no worker ran goes to the branch that was ready first', async () => {
    const slow = defineTool({ name: 'slow', effect: 'read', run: () => sleep(100) });
    const { id, go } = job((context) =>
      context.race([
        (branch) => branch.ask('Second?', z.any()).then(() => 'second'),
        (branch) =>
          branch
            .ask('First?', z.any())
            .then(() => branch.tool(slow, 1))
            .then(() => 'first'),
      ]),
    );
    expect((await go()).status).toBe('waiting');
    const [second, first] = await children(id);
    await answer(first);
    await sleep(2000);
    await answer(second);
    expect((await go()).output).toBe('first');
  });

  test('pays at most once, and says what it did, whichever request is lost', async () => {
    for (let cut = 1, reached = true; reached; cut++) {
      let [requests, paid] = [0, 0];
      const pay = defineTool({ name: 'pay', effect: 'idempotent', run: () => (paid = 1) && 'paid' });
      const { go } = job((context) =>
        context.race([napping(0, 'timed out'), (branch) => branch.tool(pay, 1), (branch) => branch.ask('?', z.any())]),
      );
      const proxy = await startProxy(server.url, { before: (path) => !path.endsWith('release') && ++requests === cut });
      await go(new Client({ url: proxy.url, token: server.token, retryMs: 0 })).catch(() => {});
      proxy.close();
      reached = requests >= cut;
      const { output } = await go();
      expect([cut, output]).toEqual([cut, paid ? 'paid' : 'timed out']);
    }
  });

  test('throws its winner’s error, and refuses promises', async () => {
    const fails = () => Promise.reject(new RangeError('no'));
    expect((await run({ run: (context) => context.race([fails, never]) })).error.name).toBe('RangeError');
    expect((await run({ run: (context) => context.race([never()]) })).error.message).toMatch('functions');
  });
});

describe('Promise.race', () => {
  const paid = [];
  const pay = defineTool({ name: 'pay', run: (to) => paid.push(to) });
  const helper = async (step) => [await step()];

  test.each([
    ['steps', (context) => Promise.race([context.sleep(1).then(() => 'timed out'), context.tool(pay, 1)])],
    [
      'functions that make steps',
      (context) => Promise.race([helper(() => context.sleep(1)), helper(() => context.tool(pay, 1))]),
    ],
    ['a step and a timer', (context) => Promise.race([sleep(1), context.tool(pay, 1)])],
    ['steps, as Promise.any', (context) => Promise.any([context.tool(pay, 1), context.tool(pay, 2)])],
  ])('over %s fails the run before any of them', async (_what, body) => {
    const { error } = await run({ run: (context) => body(context).catch(() => 'caught') });
    expect([error.message, paid]).toEqual([expect.stringContaining('Use context.race'), []]);
  });

  test('may be used inside a tool, beside Promise.all', async () => {
    const read = defineTool({ name: 'read', effect: 'read', run: (n) => Promise.race([sleep(1, n), never()]) });
    expect((await run({ run: (context) => Promise.all([1, 2].map((n) => context.tool(read, n))) })).output).toEqual([
      1, 2,
    ]);
  });
});
