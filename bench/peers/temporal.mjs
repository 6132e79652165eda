/** A Temporal client and worker in one process. */
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { double, serve } from './serve.mjs';

const [address, taskQueue] = [process.env.TEMPORAL_ADDRESS, 'bench'];
Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
const client = new Client({ connection: await Connection.connect({ address }) });
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue,
  workflowsPath: join(import.meta.dirname, 'temporal-workflows.mjs'),
  activities: { double, say: async (/** @type {number} */ length) => 'x'.repeat(length) },
  maxConcurrentActivityTaskExecutions: Number(process.env.WIDTH),
});
let path = '';

/** @param {string} workload @param {number} size @param {string} workflowId @returns {Promise<number[]>} */
async function run(workload, size, workflowId) {
  if (workload === 'many') {
    for (let from = 0; from < size; from += 50)
      await Promise.all(Array.from({ length: 50 }, (_, at) => run('chain', 0, `${workflowId}-${from + at}`)));
    return [];
  }
  const handle = await client.workflow.start(workload, { taskQueue, workflowId, args: [size] });
  path = `${workflowId}/${handle.firstExecutionRunId}`;
  return handle.result();
}

serve(run, () => ({ path }));
await worker.run();
