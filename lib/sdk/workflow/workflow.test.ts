import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { offlineSearch, research, researchApp, scriptedAuthor } from '@/examples/research/research';
import { caseOf, inboxOf } from '@/test/payments';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';
import { Declined, defineTool, defineWorkflow, startWorker } from './index';

const server = useServer('postgres');
const { appOf, run, get, log, children } = harness(server);

const BRIEF =
  '# Research brief: quantum computing\n\n## Overview\nR:quantum computing overview\n\n## Risks\nR:quantum computing risks\n\n## Recent Developments\nR:quantum computing recent developments\n';

test('the research brief is in list order whatever finishes first, and its branches stay out of the run list', async () => {
  let wait = 90;
  const app = appOf(researchApp((query) => sleep((wait -= 30), offlineSearch(query)), scriptedAuthor));
  const outcome = await app.run(research, { topic: 'quantum computing' });
  expect(outcome).toMatchObject({ status: 'completed', output: BRIEF });
  expect((await log(outcome.run)).flatMap(({ drydock, node }) => (drydock?.kind === 'phase' ? node : []))).toEqual([
    'gather',
    'synthesize',
  ]);
  const steps = await Promise.all((await children(outcome.run)).map(async (id) => (await log(id))[1].drydock.step));
  expect(steps).toEqual(['gather#0:b0/gather#0', 'gather#0:b1/gather#0', 'gather#0:b2/gather#0']);
  expect((await get('/api/runs')).runs.map(({ id }) => id)).toEqual([outcome.run]);
});

test('research keeps to its concurrency and step budget, and bad input runs nothing', async () => {
  const counts = { searches: 0, flying: 0, peak: 0 };
  const search = async () => {
    counts.searches++;
    counts.peak = Math.max(counts.peak, ++counts.flying);
    await expect.poll(() => counts.flying === 4 || counts.peak === 4, { interval: 5 }).toBe(true);
    counts.flying--;
    return 'found';
  };
  const app = appOf(researchApp(search, scriptedAuthor));
  await app.run(research, { topic: 'x', angles: [...'abcdefghij'] });
  expect([counts.searches, counts.peak]).toEqual([10, 4]);
  expect((await app.run(research, { topic: 'x', angles: [] })).output).toBe('# Research brief: x\n');
  for (const [input, field] of [
    [{}, '$.topic'],
    [{ topic: 5 }, '$.topic'],
    [{ topic: 'x', angles: 'a' }, '$.angles'],
    [null, '$'],
  ]) {
    await expect(app.run(research, input)).rejects.toThrow(field);
  }
  const { error } = await appOf({ ...researchApp(search, scriptedAuthor), maxSteps: 2 }).run(research, { topic: 'x' });
  expect([error.name, counts.searches]).toEqual(['WorkflowBudgetExceeded', 10]);
});

test('after a failure no branch is admitted, those under way finish, and the lowest-numbered error is thrown', async () => {
  const finished = [];
  const branches = [1, 0, 1, 1, 1].map((slow, at) => async () => {
    await sleep(slow * 150);
    finished.push(at);
    throw new RangeError(`branch ${at}`);
  });
  expect((await run({ maxConcurrency: 2, run: (context) => context.parallel(branches) })).error).toMatchObject({
    name: 'RangeError',
    message: 'branch 0',
  });
  expect(finished).toEqual([1, 0]);
  const { output } = await run({
    run: async (context) => (await context.parallel([branches[1], () => 7], { returnExceptions: true })).map(String),
  });
  expect(output).toEqual(['RangeError: branch 1', '7']);
});

test('nested fan-outs do not deadlock, and their channel operations all count', async () => {
  const four = (branch) => Array(4).fill(branch);
  const body = async (context) => {
    await context.parallel(four((outer) => outer.parallel(four(({ channel }) => channel.atomicAdd('n')))));
    return context.channel.get('n');
  };
  expect((await run({ maxConcurrency: 4, run: body })).output).toBe(16);
  expect((await run({ run: (context) => context.parallel([() => context.now()]) })).error.message).toMatch(
    'the context that it is given',
  );
});

test('model, subagent and nested steps, and a caught failure, are each made once across a wait for a person', async () => {
  const calls = [];
  const inner = defineWorkflow({
    name: 'inner',
    input: z.number(),
    run: (context, n) => (n > 0 ? context.workflow(inner, n - 1) : calls.push('inner')),
  });
  const flaky = defineTool({ name: 'flaky', run: () => Promise.reject(new Declined(`down ${calls.push('flaky')}`)) });
  const model = () => `Here:\n\`\`\`json\n{"n":${calls.push('model')}}\n\`\`\``;
  const subagents = {
    writer: {
      agent: {
        invoke: async () => ({
          messages: [
            { type: 'ai', text: `draft ${calls.push('writer')}` },
            { type: 'ai', text: '' },
          ],
        }),
      },
    },
  };
  const outer = defineWorkflow({
    name: 'outer',
    run: async (context) => [
      await context.llm('Count', { schema: z.object({ n: z.number() }) }),
      await context.subagent('writer', 'Write'),
      await context.tool(flaky, {}).catch(String),
      await context.tool('absent').catch(String),
      await context.workflow(inner, 0),
      await context.workflow(inner, 1).catch(String),
      await context.ask('Publish?', z.object({ ok: z.boolean() })).catch(() => 'swallowed'),
    ],
  });
  const app = appOf({
    workflows: [outer, inner],
    model,
    subagents,
    onProgress: () => Promise.reject(new Error('listener')),
  });
  const { run: id, status } = await app.run(outer);
  const { length } = await get(`/api/runs/${id}`);
  expect([status, (await app.resume(id)).status, await inboxOf(server, id)]).toEqual([
    'waiting',
    'waiting',
    [`waiting:${length - 1}`],
  ]);
  await caseOf(server, id, length - 1).act('answer', { input: '{"ok":true}' });
  expect((await app.resume(id)).output).toEqual([
    { n: 1 },
    'draft 2',
    'WorkflowStepError: flaky failed: down 3',
    'WorkflowStepError: There is no tool named "absent".',
    4,
    expect.stringContaining('maxDepth'),
    { ok: true },
  ]);
  expect(calls).toHaveLength(4);
});

test('a timeout names its limit, spans resumes, and leaves a write that it cut short pending', async () => {
  const hang = (effect) => defineTool({ name: `hang_${effect}`, effect, run: () => new Promise(() => {}) });
  expect(
    (await run({ timeoutMs: 50, run: (context) => context.parallel([(branch) => branch.tool(hang('read'), {})]) }))
      .error.message,
  ).toMatch('timeout of 50 ms');
  const cut = await run({ timeoutMs: 50, run: (context) => context.tool(hang('write'), {}) });
  expect([cut.status, await inboxOf(server, cut.run)]).toEqual(['parked', ['parked:1']]);

  const slow = defineTool({ name: 'slow', effect: 'read', run: () => sleep(400) });
  const twice = defineWorkflow({
    name: 'twice',
    timeoutMs: 700,
    run: async (context) => [await context.tool(slow, 1), await context.ask('?', z.any()), await context.tool(slow, 2)],
  });
  const app = appOf({ workflows: [twice] });
  const { run: id } = await app.run(twice);
  await caseOf(server, id, 3).act('answer', { input: '1' });
  expect((await app.resume(id)).error.name).toBe('WorkflowTimeout');
});

test('code that has changed stops at the first mismatch, shows it, and goes on once it is put back', async () => {
  const tools = ['a', 'b'].map((name) => defineTool({ name, effect: 'read', run: () => name }));
  const appWith = (name) => {
    const workflow = defineWorkflow({
      name: 'edited',
      run: async (context) => [await context.tool(name).catch(() => 'swallowed'), await context.ask('?', z.any())],
    });
    return Object.assign(appOf({ tools, workflows: [workflow] }), { workflow });
  };
  const before = appWith('a');
  const { run: id } = await before.run(before.workflow);
  await caseOf(server, id, 3).act('answer', { input: '1' });
  await expect(appWith('b').resume(id)).rejects.toThrow(
    'recorded a call to a at seq 1, and is now asked for a call to b',
  );
  expect(await get(`/api/runs/${id}`)).toMatchObject({ state: 'blocked', mismatch: { seq: 1 } });
  expect((await before.resume(id)).output).toEqual(['a', 1]);
});

test('workers continue a sleep when it is due, once, and never a parked run', async () => {
  let woken = 0;
  const wake = defineTool({ name: 'wake', run: () => ++woken });
  const hang = defineTool({ name: 'hang', run: () => new Promise(() => {}) });
  const napping = defineWorkflow({
    name: 'napping',
    run: (context) => context.parallel([async (branch) => [await branch.sleep(5200), await branch.tool(wake, {})]]),
  });
  const stuck = defineWorkflow({ name: 'stuck', timeoutMs: 20, run: (context) => context.tool(hang, {}) });
  const app = appOf({ workflows: [napping, stuck] });
  const [asleep, parked] = await Promise.all([app.run(napping), app.run(stuck)]);
  expect([asleep.status, (await get(`/api/runs/${asleep.run}`)).state]).toEqual(['waiting', 'waiting']);
  const workers = await Promise.all([1, 2, 3].map(() => startWorker(app)));
  await expect.poll(async () => (await get(`/api/runs/${asleep.run}`)).status, { timeout: 15_000 }).toBe('completed');
  await Promise.all(workers.map((worker) => worker.stop()));
  expect([woken, (await get(`/api/runs/${parked.run}`)).attempts]).toEqual([1, 1]);
});

test.each([
  [{ workflows: [research, research] }, 'already taken'],
  [{ tools: [{ name: 'web_search' }, { name: 'web-search' }] }, 'already taken'],
  [{ tools: [{ name: 'workflow_x' }] }, 'workflow_'],
  [{ workflows: [{ ...research, name: ' ' }] }, 'must be 1 to 55'],
  [{ workflows: [{ ...research, mode: 'saved' }] }, 'mode'],
  [{ workflows: [{ name: 'a', kind: 'workflow', mode: 'llm_authored' }] }, 'description'],
])('a bad definition is refused (%#)', (options, cause) => expect(() => appOf(options)).toThrow(cause));
