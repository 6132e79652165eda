/** Markers, paths, lanes and counts say what was really done. */
import { expect, test } from 'vitest';
import { defineTool, startWorker } from '@/lib/sdk/workflow';
import { withStore } from '@/test/inspect-store';
import { askDesk, divergedRetry, SCENE_TOOLS, startRun } from '@/test/run-scenes';
import { useServer } from '@/test/use-server';
import { harness, invoiceRun } from '@/test/workflows';

const server = useServer('postgres', { tools: SCENE_TOOLS });
const get = async (path) => (await server.request('GET', `/api/runs/${path}`)).json;
const titles = ({ steps }) => steps.map(({ title }) => title);

test('each step counts its replays, however many attempts come, and a later turn has not diverged', async () => {
  const { run } = await askDesk(server, 'again', 'Where is ORD-1042?');
  for (let count = 1; count <= 4; count++) {
    await askDesk(server, 'again', 'Where is ORD-1042?');
    expect((await get(`${run}/steps`)).steps[2]).toMatchObject({
      marker: { how: 'live' },
      replays: { count, last: count + 1 },
    });
  }
  await askDesk(server, 'again', 'Where is ORD-2177?');
  const { marker, replays } = (await get(`${run}/steps`)).steps.at(-1);
  expect([marker, replays]).toEqual([{ attempt: 6, how: 'live', forked: true }, undefined]);
});

const SIDE_BY_SIDE = {
  branch: { title: 'Diverged at step 11', diverged: true, start: 21, of: 7 },
  shared: { count: 2, last: [{ seq: 7 }, { seq: 9 }] },
  left: { title: 'Turn 2', writes: [{ title: expect.stringMatching(/^\$42.00/) }] },
  right: { title: 'Attempt 3', writes: [{ title: expect.stringMatching(/^\$21.00/) }] },
};

test('a retried later turn that diverges is set beside its earlier try', async () => {
  const { run } = await divergedRetry(server, 'halved');
  expect(await get(run)).toMatchObject({ branches: 2, divergences: 1 });
  expect((await get(`${run}/branches`)).branches.map(({ title }) => title)).toEqual(['Turn 2', 'Diverged at step 11']);
  for (const start of [17, 21]) expect(await get(`${run}/branches/${start}`)).toMatchObject(SIDE_BY_SIDE);
  const { steps } = await get(`${run}/steps`);
  expect(steps.find(({ marker }) => marker?.diverged).seq).toBe(21);
  expect((await get(`${run}/attempts`)).attempts).toMatchObject([
    { forked: 0 },
    { fresh: 5, copied: 0, forked: 0, path: { title: 'Turn 2' } },
    { copied: 2, forked: steps.filter(({ marker }) => marker?.diverged).length },
  ]);
});

test('so is one that an earlier release recorded, with no note of where it diverged', async () => {
  const { run } = await divergedRetry(server, 'recorded earlier');
  await withStore(server, async ({ query }) => {
    await query('alter table events disable trigger events_erasure_only');
    await query(`update events set note = (note::jsonb #- '{path,of}')::text where run_id = $1 and seq = 17`, [run]);
    await query(
      `update events set note = (note::jsonb - 'path')::text, starts_path = false where run_id = $1 and seq = 21`,
      [run],
    );
    await query('alter table events enable trigger events_erasure_only');
  });
  expect(await get(`${run}/branches/17`)).toMatchObject(SIDE_BY_SIDE);
});

test('a retry that only repeats is compared with its own turn, and its copies are no new work', async () => {
  await askDesk(server, 'repeat', 'Where is ORD-3015?');
  await askDesk(server, 'repeat', 'Refund ORD-3015');
  const { run } = await askDesk(server, 'repeat', 'Refund ORD-3015');
  expect(await get(`${run}/branches/17`)).toMatchObject({
    branch: { title: 'Turn 2 repeated', diverged: false },
    left: { title: 'Turn 2', writeCount: 1 },
    right: { steps: 5, copiedSteps: 5, writeCount: 0, copyCount: 1 },
    alike: { count: 5, thenDiffers: false },
  });
});

test('a fan-out shows what its branches did, and its fork differs first in its work', async () => {
  const { run, app, fork } = await invoiceRun(server);
  const lanes = async (id, query = 'steps') => (await get(`${id}/${query}`)).steps.flatMap(({ lane }) => lane ?? []);
  expect(await lanes(run, 'find?only=writes')).toMatchObject(
    ['north', 'south', 'east'].map((to) => ({
      writes: 1,
      inherited: false,
      headline: { text: expect.stringContaining(to) },
    })),
  );
  expect((await get(`${run}/outline`)).stretches.reduce((sum, { writes }) => sum + writes, 0)).toBe(4);
  expect((await get(`${run}/state/8`)).writes).toBe(3);

  const worker = await startWorker(app);
  const forks = [];
  for (const kind of ['MapFannedOut', 'MapIterationJoined', 'SleepStarted']) {
    forks.push(await fork(kind));
    await expect.poll(async () => (await get(forks.at(-1))).state, { timeout: 15_000 }).toBe('closed');
  }
  await worker.stop();
  for (const [at, writeCount] of [4, 4, 1].entries()) {
    const { left, right, pairs, alike, shared } = await get(`${run}/compare?left=${run}&right=${forks[at]}`);
    expect([left.writeCount, right.writeCount, right.copiedSteps, left.steps]).toEqual([
      writeCount,
      writeCount,
      0,
      right.steps,
    ]);
    expect([shared.count, pairs[alike.count].right.title]).toEqual([[1, 2, 8][at], expect.stringMatching(/report/i)]);
  }
  expect((await get(`${run}/compare?left=${forks[2]}&right=${forks[1]}`)).shared.count).toBe(2);
  expect(await lanes(forks[2])).toMatchObject(Array(3).fill({ inherited: true }));
  expect([(await get(forks[2])).writes, (await get(`${run}/standing`)).forks]).toEqual([1, 3]);
  expect((await get(`${run}/branches`)).relatives.map((kin) => kin.fork)).toEqual(forks);
});

test('a first difference is found past the first page', async () => {
  const runs = await Promise.all(['one', 'other'].map((name) => startRun(server, name)));
  for (const [at, run] of runs.entries()) {
    await run.fillTo(400);
    await run.call('fetch', '{}', `{"n":${at}}`);
  }
  expect((await get(`${runs[0].id}/compare?left=${runs[0].id}&right=${runs[1].id}`)).alike).toEqual({
    count: 399,
    thenDiffers: true,
  });
});

test('a failed branch and body are failures, and an output that has the key "error" is none', async () => {
  const { run } = await harness(server).run({
    async run(context) {
      await context.parallel([
        () => ({ error: { message: 'Only data' } }),
        () => Promise.reject(new Error('No stock')),
      ]);
      throw new Error('Gave up');
    },
  });
  expect(titles(await get(`${run}/find?only=failures`))).toEqual(['Branch 2', 'Run failed']);
  expect(titles(await get(`${run}/find?only=failures&q=stock`))).toContain('Branch 2');
});

test('the graph lists every source of a step, drawn or not, in the timeline’s words', async () => {
  const count = defineTool({ name: 'count', effect: 'read', run: ({ shelf }) => shelf });
  const { run } = await harness(server).run(
    {
      async run(context) {
        await context.parallel(Array.from({ length: 41 }, (_, shelf) => (branch) => branch.tool(count, { shelf })));
        return context.tool(count, { shelf: 'all' });
      },
    },
    { tools: [count] },
  );
  const [last] = (await get(`${run}/find?only=reads`)).steps;
  const { nodes, direct } = await harness(server).get(`/api/graphs/${run}?seq=${last.seq}`);
  expect([nodes.length, direct.nodes.length, direct.edges.length]).toEqual([20, 22, 41]);
  expect(nodes.at(-1).title).toBe(last.title);
});
