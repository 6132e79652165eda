/** Several soaks' worth of runs with no pauses, each read as its page would, to show where the caches stop growing. */
import { test } from '@playwright/test';
import { openFeed } from '@/test/feed';
import { startServer } from '@/test/server';
import { memoryOf, PROBED } from './soak-memory';
import { connect, WORKLOAD_TOOLS } from './workload';

const ROUNDS = 10;
const RUNS_A_ROUND = 400;
const EVENTS_A_RUN = 41;

test('memory by the number of events', async () => {
  const server = await startServer('postgres', { tools: WORKLOAD_TOOLS, env: PROBED });
  const client = connect(server);
  const table = {};
  for (let round = 1; round <= ROUNDS; round++) {
    let left = RUNS_A_ROUND;
    const agent = async () => {
      while (left-- > 0) {
        const page = left % 10 === 0;
        const run = await client.thread();
        const feed = await openFeed(server, run.id);
        await run.addCalls(EVENTS_A_RUN);
        await run.release();
        for (const part of ['', '/standing', '/attempts?from=1', '/steps?from=0'])
          await client.send(`/api/runs/${run.id}${part}`);
        if (page) await server.request('GET', `/runs/${run.id}`);
        feed.close();
      }
    };
    await Promise.all(Array.from({ length: 12 }, agent));
    table[round * RUNS_A_ROUND * EVENTS_A_RUN] = memoryOf(server);
  }
  console.table(table);
  await server.kill();
});
