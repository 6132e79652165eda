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
  activities: { double },
  maxConcurrentActivityTaskExecutions: Number(process.env.WIDTH),
});
serve((workload, size, workflowId) => client.workflow.execute(workload, { taskQueue, workflowId, args: [size] }));
await worker.run();
