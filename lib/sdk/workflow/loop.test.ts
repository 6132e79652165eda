import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { jumps, selfIteration, staticCycle } from '@/examples/loops/loops';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';

const server = useServer('postgres');
const { run, log } = harness(server);
const order = async ({ run: id }) =>
  (await log(id)).flatMap(({ kind, node }) => (kind === 'NodeEntered' ? node : [])).join(' ');
const quiet = () => {};

test('the three styles', async () => {
  const [cycle, jump, iteration] = await Promise.all(
    [staticCycle, jumps, selfIteration].map((loop) => run(loop(quiet))),
  );
  expect(cycle).toMatchObject({
    output: 'final_answer',
    state: {
      steps: 5,
      cycles: { agent: 3, tool: 2 },
      terminated: 'budget exhausted',
      channel: { 'tool.__result__': 'tool_result_2' },
    },
  });
  expect(jump).toMatchObject({
    output: 'final_answer (score=0.8)',
    state: { steps: 7, cycles: { agent: 4, tool: 3 }, channel: { final_score: 0.8 } },
  });
  expect(iteration).toMatchObject({
    output: null,
    state: { steps: 5, channel: { result: 'draft_v4', published: 'draft_v4' } },
  });
  expect(await order(iteration)).toBe('refine refine refine refine publish');
});

test('the example prints each of them', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ['dist/example-loops.js'], {
    env: { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token },
  });
  expect(stdout.split('\n')).toHaveLength(35);
  expect(stdout).toMatch(
    /^=== Agent Loop Demo ===\n\n\[iter 1\] agent: thinking...\n.*Agent calls: 3, Tool calls: 2\n.*after 4 cycles. Final score: 0.8\n.*Published: draft_v4\n$/s,
  );
});

test('caps hold in every style', async () => {
  const unreachable = await run(jumps(quiet, 9));
  expect([unreachable.error.name, await order(unreachable)]).toEqual([
    'CycleLimitExceeded',
    Array(5).fill('agent tool').join(' '),
  ]);
  expect((await run(selfIteration(quiet, 9))).state.channel.published).toBe('draft_v5');
  const limit = async (task, more) => {
    const outcome = await run({ start: 'a', tasks: { a: { run: quiet, ...task } }, ...more });
    return [outcome.error.name, (await order(outcome)).split(' ').length];
  };
  expect(await limit({ run: ({ nextIteration }) => nextIteration() })).toEqual(['CycleLimitExceeded', 10]);
  expect(await limit({ next: ['a'], maxCycles: 3 })).toEqual(['CycleLimitExceeded', 3]);
  expect(await limit({ next: ['a'] }, { maxSteps: 12 })).toEqual(['WorkflowBudgetExceeded', 12]);
});

test('there is no implicit join, cancel outranks terminate, and a retry is neither a cycle nor a half-done change', async () => {
  const tasks = {
    a: { next: ['b', 'c'], run: quiet },
    b: { next: ['d'], run: quiet },
    c: { next: ['d'], run: quiet },
    d: { run: quiet },
  };
  expect(await order(await run({ start: 'a', tasks }))).toBe('a b c d d');
  const both = await run({ start: 'a', tasks: { a: { run: ({ terminate, cancel }) => [cancel('no'), terminate()] } } });
  expect(both.error).toMatchObject({ name: 'WorkflowCanceled', message: 'no' });

  let tries = 0;
  const b = {
    retries: 1,
    next: ['d'],
    run({ channel, cycle }) {
      channel.append('cycles', cycle);
      if (tries++ === 0) throw new Error('once');
    },
  };
  const retried = await run({ start: 'a', tasks: { ...tasks, b } });
  expect([await order(retried), retried.state.cycles.b, retried.state.channel.cycles]).toEqual(['a b c b d d', 1, [1]]);
});
