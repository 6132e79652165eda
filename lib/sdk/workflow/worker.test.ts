/** A workflow that waits for its branches is continued, however they stopped. */
import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { Client } from '@/lib/sdk/client';
import { withStore } from '@/test/inspect-store';
import { startProxy } from '@/test/proxy';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';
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
