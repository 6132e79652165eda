/** Which runs a worker continues, in what order, and which it leaves alone. */
import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { Client } from '@/lib/sdk/client';
import { takeDueRuns } from '@/lib/sdk/due-runs';
import { Recorder } from '@/lib/sdk/recorder';
import { withStore } from '@/test/inspect-store';
import { startProxy } from '@/test/proxy';
import { addReceiver } from '@/test/receiver';
import { useServer } from '@/test/use-server';
import { dieWith, harness } from '@/test/workflows';
import { defineWorkflow, startWorker } from './index';

const server = useServer('postgres');
const { appOf, get, children } = harness(server);

async function workerEnds(workflow, id) {
  const worker = await startWorker(appOf({ workflows: [workflow] }));
  await expect.poll(async () => (await get(`/api/runs/${id}`)).state, { timeout: 20_000 }).toBe('closed');
  await worker.stop();
  expect(await withStore(server, ({ query }) => query('select from wakeups'))).toHaveLength(0);
  return (await get(`/api/runs/${id}`)).status;
}

test.each([
  ['could not be opened', 'before', 'lease'],
  ['ended without hearing so', 'after', 'events'],
])('when a branch %s', async (_how, hook, route) => {
  const id = randomUUID();
  const workflow = defineWorkflow({ name: 'one', run: (context) => context.parallel([async () => 1]) });
  const proxy = await startProxy(server.url, { [hook]: (path) => path.endsWith(route) && !path.includes(id) });
  const client = new Client({ url: proxy.url, token: server.token, retryMs: 0 });
  await expect(appOf({ client, workflows: [workflow] }).run(workflow, {}, { id })).rejects.toMatchObject({
    code: 'unreachable',
  });
  proxy.close();
  expect(await workerEnds(workflow, id)).toBe('completed');
});

test('when a person abandons a branch', async () => {
  const workflow = defineWorkflow({ name: 'nap', run: (context) => context.parallel([(branch) => branch.sleep(1e7)]) });
  const { run: id } = await appOf({ workflows: [workflow] }).run(workflow);
  await server.request('POST', `/v1/runs/${(await children(id))[0]}/abandon`, { body: {} });
  expect(await workerEnds(workflow, id)).toBe('failed');
});

const client = () => new Client({ url: server.url, token: server.token });
const dueOf = async (program) =>
  (await server.request('POST', '/api/due-runs', { body: { programs: [program] } })).json;
const SOON = { timeout: 20_000 };

function poll(program, take, onError = () => {}) {
  const stopping = new AbortController();
  const polling = takeDueRuns(client(), new Map([[program, take]]), {
    concurrency: 4,
    signal: stopping.signal,
    onError,
  });
  return () => {
    stopping.abort();
    return polling;
  };
}

test('a run that kills its workers is set aside and alerted, until a person has it tried again', async () => {
  const [id, receiver] = [randomUUID(), await addReceiver(server)];
  const causes = [];
  while (causes.length < 4) causes.push(await dieWith(server, id, 'workflow:poison'));
  expect(causes).toEqual(['driver_died', 'driver_died', 'driver_died', 'set_aside']);
  await expect
    .poll(() => receiver.about(id).map(({ body }) => body), SOON)
    .toEqual([expect.stringContaining('"set_aside":true')]);
  expect(await withStore(server, ({ query }) => query('select from wakeups'))).toHaveLength(0);

  const retry = async () => (await server.request('POST', `/api/runs/${id}/cases/0/retry`, { body: {} })).status;
  expect([await retry(), await retry()]).toEqual([200, 409]);
  await expect.poll(() => dueOf('workflow:poison'), SOON).toMatchObject([{ run: id, alone: true }]);
  expect(await workerEnds(defineWorkflow({ name: 'poison', run: () => 'fixed' }), id)).toBe('completed');
  await expect.poll(() => receiver.typesAbout(id), SOON).toHaveLength(2);
});

test('deaths are not held against a run whose branch got further', async () => {
  const id = randomUUID();
  const head = (drydock) => ({ agent_def_hash: 'x', input: null, drydock: { program: 'workflow:long', ...drydock } });
  for (let deaths = 0; deaths < 3; deaths++) await dieWith(server, id, 'workflow:long');
  const parent = { run_id: id, root: id, seq: 1, index: 0 };
  const branch = await Recorder.open(client(), randomUUID(), { head: head({ parent }) });
  let working = true;
  const work = (async () => {
    while (working) await branch.now();
  })();
  const cause = await dieWith(server, id, 'workflow:long', 1000);
  working = false;
  await work;
  await branch.append('RunCompleted', { output: null });
  await server.request('POST', `/v1/runs/${id}/abandon`, { body: {} });
  expect(cause).toBe('driver_died');
});

test('a run that workers have died with runs alone, and the longest due run first', async () => {
  const ids = [randomUUID(), randomUUID(), randomUUID()];
  for (const id of [ids[0], ids[1], ids[1], ids[2]]) await dieWith(server, id, 'workflow:mixed');
  await expect.poll(async () => (await dueOf('workflow:mixed')).map(({ run }) => run), SOON).toEqual(ids);
  const seen = [];
  const stop = poll('workflow:mixed', async (run) => {
    seen.push(ids.indexOf(run));
    await server.request('POST', `/v1/runs/${run}/abandon`, { body: {} });
    seen.push(ids.indexOf(run));
  });
  await expect.poll(() => seen, SOON).toEqual([0, 0, 1, 1, 2, 2]);
  await stop();
});

test('a function that does not continue its run is reported, and called again only after a pause', async () => {
  const id = randomUUID();
  await dieWith(server, id, 'workflow:idle');
  const [calls, errors] = [[], []];
  const stop = poll(
    'workflow:idle',
    async () => calls.push(performance.now()),
    ({ message }) => errors.push(message),
  );
  await expect.poll(() => calls.length, SOON).toBeGreaterThan(1);
  await stop();
  await server.request('POST', `/v1/runs/${id}/abandon`, { body: {} });
  expect(calls[1] - calls[0]).toBeGreaterThanOrEqual(1000);
  expect(errors[0]).toBe('The function for workflow:idle returned without continuing the run.');
});

test('thousands of wake-ups of a run that cannot go on hide no other', async () => {
  const [dead, alive] = [randomUUID(), randomUUID()];
  for (const id of [dead, alive]) await dieWith(server, id, 'workflow:crowd');
  await server.request('POST', `/v1/runs/${dead}/abandon`, { body: {} });
  const crowd = `insert into wakeups select gen_random_uuid(), $1, program, since + n from wakeups, generate_series(-2500, 2500) as n where run_id = $2`;
  await withStore(server, ({ query }) => query(crowd, [dead, alive]));
  await expect.poll(() => dueOf('workflow:crowd'), SOON).toMatchObject([{ run: alive }]);
});
