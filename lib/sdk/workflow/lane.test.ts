/** What a write's intent says of the loop passes around it. */
import { expect, test } from 'vitest';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';
import { defineLoop, defineTool } from './index';

const server = useServer('postgres');
const { run, log } = harness(server);
const tools = [defineTool({ name: 'send', run: () => 'sent' })];

/** Of each call in a run and the runs below it, in the order that they began. */
async function passesIn(id) {
  const found = (await log(id)).map(({ kind, drydock, child_run }) =>
    kind === 'ToolCallRequested' ? [drydock.pass] : child_run ? passesIn(child_run) : [],
  );
  return (await Promise.all(found)).flat();
}

const inner = defineLoop({
  name: 'inner',
  start: 'b',
  tasks: { b: { run: (context) => context.tool('send', 'inner') } },
});

test('each try of a pass names its lanes, and the loops inside it, in the same way', async () => {
  let tries = 0;
  async function task(context) {
    await context.tool('send', 'own');
    await context.parallel([(branch) => branch.tool('send', 'branch')]);
    await context.workflow(inner, null);
    if (tries++ === 0) throw new Error('once');
  }
  const outcome = await run({ start: 'a', tasks: { a: { retries: 1, run: task } } }, { tools });
  const nested = 'a@1/a@1#2/b@1';
  expect(await passesIn(outcome.run)).toEqual(
    [0, 1].flatMap((tryNumber) => [
      { tries: [['a@1', tryNumber]], lane: 'a@1' },
      { tries: [['a@1', tryNumber]], lane: 'a@1/a@1#1:b0' },
      {
        tries: [
          ['a@1', tryNumber],
          [nested, 0],
        ],
        lane: nested,
      },
    ]),
  );
});

test('a call outside any loop has no pass, and one loop run twice has two', async () => {
  const body = async (context) => [
    await context.tool('send', 'own'),
    await context.workflow(inner, 1),
    await context.workflow(inner, 2),
  ];
  const passes = await passesIn((await run({ run: body }, { tools })).run);
  expect(passes.map((pass) => pass?.lane)).toEqual([undefined, 'default#1/b@1', 'default#2/b@1']);
});
