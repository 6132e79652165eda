/** The workloads as DBOS workflows, whose library writes straight to Postgres. */
import { DBOS } from '@dbos-inc/dbos-sdk';
import { double, serve } from './serve.mjs';

const step = DBOS.registerStep(double, { name: 'double' });

const workflows = {
  chain: DBOS.registerWorkflow(
    async (size) => {
      const results = [];
      for (let at = 0; at < size; at++) results.push(await step(at));
      return results;
    },
    { name: 'chain' },
  ),
  fanOut: DBOS.registerWorkflow((size) => Promise.all(Array.from({ length: size }, (_, at) => step(at))), {
    name: 'fanOut',
  }),
};

DBOS.setConfig({
  name: 'bench',
  systemDatabaseUrl: process.env.DBOS_DATABASE,
  logLevel: 'error',
  runAdminServer: false,
});
await DBOS.launch();
serve((workload, size, id) => DBOS.withNextWorkflowID(id, () => workflows[workload].call(undefined, size)));
