/** A body's values come back as they were, live and replayed, or are refused before any write. */
import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { Client } from '@/lib/sdk/client';
import { Recorder } from '@/lib/sdk/recorder';
import { caseOf, inboxOf } from '@/test/payments';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';
import { defineLoop, defineTool, defineWorkflow } from './index';

const server = useServer('postgres');
const { appOf, run, get, log } = harness(server);
const RICH = {
  at: new Date(0),
  lines: new Map([['a', new Set([1n])]]),
  id: 9007199254740993n,
  total: Number.NaN,
  why: new RangeError('x'),
};
const answer = async (id, input) => caseOf(server, id, (await log(id)).length - 1).act('answer', { input });

test('through input, tools, branches, the channel, child runs, loops and output', async () => {
  const echo = defineTool({ name: 'echo', run: (input) => input });
  const loop = defineLoop({
    name: 'loop',
    start: 'a',
    tasks: { a: { run: (task, data) => task.goto('b', data) }, b: { run: (_task, data) => data } },
  });
  const seen = [];
  const workflow = defineWorkflow({
    name: 'rich',
    async run(context, input) {
      const [branch] = await context.parallel([({ channel }) => [channel.set('kept', input), input][1]]);
      seen.push(
        input,
        branch,
        context.channel.get('kept'),
        await context.tool(echo, input),
        await context.workflow(loop, input),
      );
      return [input, await context.ask('When?', z.object({ at: z.date(), id: z.bigint() }))];
    },
  });
  const app = appOf({ workflows: [workflow, loop] });
  const { run: id } = await app.run(workflow, RICH);
  await answer(id, '{"at":"1970-01-01T00:00:00Z","id":9007199254740993}');
  const output = [RICH, { at: RICH.at, id: RICH.id }];
  expect([(await app.resume(id)).output, (await app.resume(id)).output]).toEqual([output, output]);
  expect(seen).toEqual(Array(10).fill(RICH));
  expect((await server.request('GET', `/v1/client-runs/${id}/log`)).text).toContain(
    '"lines":{"a":[1]},"id":9007199254740993',
  );
});

test('an input that cannot be kept is refused before its write, and such a result leaves the write in doubt', async () => {
  let paid = 0;
  const pay = defineTool({ name: 'pay', run: () => ({ receipt: Promise.resolve(++paid) }) });
  const call = (input) => run({ run: (context) => context.tool(pay, input) });
  expect([(await call({ to: /a/ })).error.message, paid]).toEqual([expect.stringContaining('$.to is a RegExp'), 0]);
  const { status, run: id } = await call(1);
  expect([status, paid, await inboxOf(server, id)]).toEqual(['parked', 1, ['parked:1']]);
});

test('a date in a write’s output works, whether the tool or a person gives it', async () => {
  const output = z.object({ at: z.date() });
  const pay = defineTool({
    name: 'pay',
    output,
    run: (works) => (works ? { at: RICH.at } : Promise.reject(new Error('lost'))),
  });
  const workflow = defineWorkflow({
    name: 'dated',
    run: async (context) => [await context.tool(pay, true), await context.tool(pay, false)],
  });
  const app = appOf({ workflows: [workflow] });
  const { run: id } = await app.run(workflow);
  await caseOf(server, id, 3).confirm({ at: RICH.at });
  expect((await app.resume(id)).output).toEqual([{ at: RICH.at }, { at: RICH.at }]);
});

test('a write whose result its schema refuses blocks the run until the schema is changed', async () => {
  let paid = 0;
  const id = randomUUID();
  function under(output) {
    const pay = defineTool({ name: 'pay', output, run: () => ++paid });
    const workflow = defineWorkflow({ name: 'strict', run: (context) => context.tool(pay, 1).catch(() => 'not paid') });
    return appOf({ workflows: [workflow] }).run(workflow, null, { id });
  }
  await expect(under(z.number().refine((n) => n > 1))).rejects.toThrow('pay went through');
  expect((await get(`/api/runs/${id}`)).state).toBe('blocked');
  expect([(await under(z.number())).output, paid]).toEqual([1, 1]);
});

test('a call as 0.1.0 recorded it replays as it did', async () => {
  const [id, program] = [randomUUID(), 'workflow:job'];
  const head = { agent_def_hash: program, input: null, drydock: { program } };
  const old = await Recorder.open(new Client({ url: server.url, token: server.token }), id, { head });
  await old.tool(
    { name: 'pay', input: { lines: {} }, declaration: { effect: 'write', output_schema: {} } },
    async () => ({ value: RICH.at.toJSON() }),
  );
  await old.release();
  const pay = defineTool({ name: 'pay', run: () => 'paid again' });
  const workflow = defineWorkflow({ name: 'job', run: (context) => context.tool(pay, { lines: RICH.lines }) });
  expect((await appOf({ workflows: [workflow] }).resume(id)).output).toBe(RICH.at.toJSON());
});

test('a script is given a long integer as a string, and may not send one as a number', async () => {
  const next = defineTool({
    name: 'next',
    effect: 'read',
    input: z.object({ id: z.bigint() }),
    run: ({ id }) => ({ id: id + 2n }),
  });
  const app = appOf({ tools: [next] });
  expect((await app.runScript('await tools.next({ id: "9007199254740993" })')).output).toEqual({
    id: '9007199254740995',
  });
  expect((await app.runScript('await tools.next({ id: 9007199254740993 })')).error.message).toMatch(
    'may have lost digits',
  );
});
