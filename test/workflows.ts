import { Client } from '@/lib/sdk/client';
import { createApp, defineLoop, defineWorkflow } from '@/lib/sdk/workflow';
import type { TestServer } from './server';

/** Apps on a test's server, and what they recorded. */
export function harness(server: TestServer) {
  const appOf = (options) => createApp({ client: new Client({ url: server.url, token: server.token }), ...options });
  const get = async (path) => (await server.request('GET', path)).json;
  const log = async (id) =>
    (await get(`/v1/client-runs/${id}/log`)).log.map(({ event }) => ({ kind: event.kind, ...event.payload }));
  return {
    appOf,
    get,
    log,
    children: async (id) => (await log(id)).flatMap(({ child_run }) => child_run ?? []),
    /** Defines a workflow, or with `tasks` a loop, and runs it. */
    run(definition, options = {}) {
      const workflow = (definition.tasks ? defineLoop : defineWorkflow)({ name: 'job', ...definition });
      return appOf({ workflows: [workflow], ...options }).run(workflow);
    },
  };
}
