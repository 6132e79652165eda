/** How people and agents slow each other. The agents never pause, which real ones do. It prints figures and judges none. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from '@/e2e/fixtures';
import { runPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import { ENGINES, scratchDir } from '@/test/store';
import { command } from './command';
import { median, percentile, rounded } from './measure';
import { whenUsable } from './open-page';
import { connect, WORKLOAD_TOOLS } from './workload';

const RUNS = Number(process.env.RUNS ?? 5000);
const AGENTS = 32;

/** Does `work` while the agents write. Gives its result, and the time of each of their requests. */
async function besideAgents(server, work) {
  const times = [];
  let working = true;
  const agents = connect(server, (ms) => times.push(ms)).converse(AGENTS, () => working);
  await sleep(500);
  times.length = 0;
  const result = await work();
  working = false;
  const seen = [...times];
  await agents;
  return { result, times: seen };
}

/** Timed in the browser, whose thread the agents do not share. */
const fetchTime = (page, path) =>
  page.evaluate(async (address) => {
    const began = performance.now();
    await (await fetch(address)).json();
    return performance.now() - began;
  }, path);

async function personTimes(jobs) {
  const medians = {};
  for (const [name, [repeats, job]] of Object.entries(jobs)) {
    const times = [];
    for (let nth = 0; nth < repeats; nth++, await sleep(50)) times.push(await job());
    medians[name] = median(times);
  }
  return medians;
}

for (const engine of ENGINES) {
  test.describe(engine, () => {
    test.use({ engine, serverOptions: { tools: WORKLOAD_TOOLS } });

    test('people beside agents', async ({ server, signIn }) => {
      const client = connect(server);
      await client.addConversations(RUNS);
      await client.untilIndexed();
      const run = await client.thread();
      await run.addCalls(101);
      const page = await signIn('auditor');
      await page.goto(paths.settings('account'));
      const anOrder = () => client.orders[Math.floor(Math.random() * RUNS)];
      const searches = {
        'search for an order': [21, () => fetchTime(page, runPaths.list({ q: anOrder() }))],
        'search for a common word': [21, () => fetchTime(page, runPaths.list({ q: 'kettle' }))],
      };
      const jobs = {
        'inbox page': [3, () => whenUsable(page, paths.inbox())],
        'list page': [5, () => whenUsable(page, paths.runs())],
        'run page': [5, () => whenUsable(page, paths.run(run.id))],
        ...searches,
      };
      await personTimes(jobs);
      const idle = await personTimes(jobs);
      const { result: busy } = await besideAgents(server, () => personTimes(jobs));
      const person = Object.keys(jobs).map((job) => [
        job,
        { 'idle, ms': rounded(idle[job]), 'beside agents': rounded(busy[job]), '×': rounded(busy[job] / idle[job]) },
      ]);
      console.table(Object.fromEntries(person));

      const agents = {};
      for (const [name, work] of Object.entries({
        alone: () => sleep(4000),
        searches: () => personTimes(searches),
        verify: () => command(server, ['verify']),
        export: () => command(server, ['export', '--out', join(scratchDir(), 'bundle')]),
      })) {
        const began = performance.now();
        const { times } = await besideAgents(server, work);
        agents[name] = {
          'p50, ms': rounded(median(times)),
          'p99, ms': rounded(percentile(times, 0.99)),
          'longest, ms': rounded(percentile(times, 1)),
          seconds: rounded((performance.now() - began) / 1000),
        };
      }
      console.table(agents);
    });
  });
}
