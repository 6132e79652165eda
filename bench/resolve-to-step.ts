/** How long a parked run takes to make its next step after a person resolves it, with only a worker running. */
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { z } from 'zod';
import { defineTool, defineWorkflow, startWorker } from '@/lib/sdk/workflow';
import type { TestServer } from '@/test/server';
import { harness } from '@/test/workflows';
import { timed } from './measure';

/** In milliseconds, from sending the resolution to the start of the next tool's body. */
export async function timeResolves(server: TestServer, repeats: number): Promise<number[]> {
  const steps = new EventEmitter();
  // The write's result fails its schema, so it cannot be recorded, and the run parks.
  const pay = defineTool({ name: 'pay', output: z.object({ id: z.string() }), run: () => ({}) as never });
  const notify = defineTool({ name: 'notify', run: () => steps.emit('next') });
  const job = defineWorkflow({
    name: 'job',
    async run(context) {
      await context.tool(pay, {});
      await context.tool(notify, {});
    },
  });
  const app = harness(server).appOf({ tools: [pay, notify], workflows: [job] });
  const worker = await startWorker(app);
  const times = [];
  try {
    for (let repeat = 0; repeat < repeats; repeat++) {
      const { run, status } = await app.run(job);
      expect(status).toBe('parked');
      // A person confirms at any moment of the worker's wait.
      await sleep(100 + 400 * Math.random());
      const resolve = async () => {
        const answer = await server.request('POST', `/v1/runs/${run}/resolve`, { body: { output: { id: 'paid' } } });
        expect(answer.status).toBe(200);
      };
      times.push(await timed(() => Promise.all([once(steps, 'next'), resolve()])));
    }
  } finally {
    await worker.stop();
  }
  return times;
}
