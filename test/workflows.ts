import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@/lib/sdk/client';
import { createApp, defineLoop, defineTool, defineWorkflow } from '@/lib/sdk/workflow';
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

/** Opens a workflow's run, making it if it is new, as a driver that then dies. Gives the run's cause after that. */
export async function dieWith(server: TestServer, id: string, program = 'workflow:job', leaseMs = 50): Promise<string> {
  const head = JSON.stringify({ agent_def_hash: program, input: null, drydock: { program } });
  const token = `dt_${randomUUID().replaceAll('-', '')}`;
  await server.request('POST', `/api/runs/${id}/lease`, { body: { token, head, leaseMs } });
  for (;;) {
    // The inbox lists it only once the server has recorded the lapse.
    const { groups } = (await server.request('GET', '/api/inbox?group=stalled&limit=1000')).json;
    const item = groups.flatMap(({ items }) => items).find(({ runId }) => runId === id);
    if (item) return item.cause;
    await sleep(50);
  }
}

/** A workflow that sends three invoices at once, naps and files a report. Its branches end in another order each time. */
export async function invoiceRun(server: TestServer) {
  const { appOf, log, get } = harness(server);
  const regions = ['north', 'south', 'east'];
  let sent = 0;
  const invoice = defineTool({
    name: 'invoice',
    onRepeat: 'allow',
    run: ({ to }) => sleep(20 * (sent++ < 3 ? regions.indexOf(to) : 2 - regions.indexOf(to)), `sent to ${to}`),
  });
  const report = defineTool({ name: 'report', onRepeat: 'allow', run: () => `filed after ${sent}` });
  const billing = defineWorkflow({
    name: 'billing',
    timeoutMs: 60_000,
    async run(context) {
      context.phase('Invoices');
      await context.parallel(regions.map((to) => (branch) => branch.tool(invoice, { to })));
      await context.sleep(1);
      await context.now();
      return context.tool(report, {});
    },
  });
  const app = appOf({ tools: [invoice, report], workflows: [billing] });
  const { run } = await app.run(billing);
  return {
    run,
    app,
    /** From the first event of this kind, with every write acknowledged. */
    async fork(kind: string): Promise<string> {
      const path = `/api/runs/${run}/cases/${(await log(run)).findIndex((event) => event.kind === kind)}/fork`;
      const acknowledged = (await get(path)).writes.map(({ id }) => id);
      return (await server.request('POST', path, { body: { requestId: randomUUID(), acknowledged } })).json.run;
    },
  };
}
