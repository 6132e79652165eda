/** Searches of the store in `search-store.ts`, and how long an append waits meanwhile. */
import { setTimeout as sleep } from 'node:timers/promises';
import { withQuery } from '@/lib/api/base-path';
import { startRun } from '@/test/run-scenes';
import { median, percentile, rounded, timed } from './measure';
import { FIRST_ORDER, RUNS } from './search-store';

const REPEATS = 21;
const order = () => FIRST_ORDER + Math.floor(Math.random() * RUNS);

const SEARCHES = {
  'one order': () => ({ q: `ORD-${order()}` }),
  'its number': () => ({ q: order() }),
  'in no run': () => ({ q: `absent${order()}x` }),
  'a word in every run': () => ({ q: 'refund' }),
  'a value in every run': () => ({ q: 'paid' }),
  'a word in 1 run of 20': () => ({ q: 'courier' }),
  'a word in the oldest 10,000 only': () => ({ q: 'recall' }),
  'common words that never meet': () => ({ q: 'courier damaged' }),
  'common, with tool and age': () => ({ q: 'damaged', tool: 'refund_order', idle: '14d' }),
  'common, in a rare state': () => ({ q: 'refund', state: 'parked' }),
};

export async function timeSearches(server) {
  const run = await startRun(server, 'writer');
  const figures = {};
  let length = 1;
  const requests = [
    ...Object.entries(SEARCHES).map(([name, filter]) => [name, () => withQuery('/api/runs', filter())]),
    ['plots and counts, all runs', () => '/api/run-stats'],
    ['plots and counts, 1 run of 20', () => '/api/run-stats?q=courier'],
  ];
  for (const [name, path] of requests) {
    let [searching, longestAppend, shown] = [true, 0, 0];
    const appends = (async () => {
      for (; searching; await sleep(10))
        longestAppend = Math.max(longestAppend, await timed(() => run.fillTo(++length)));
    })();
    const times = [];
    for (let repeat = 0; repeat < REPEATS; repeat++) {
      times.push(
        await timed(async () => {
          const { json } = await server.request('GET', path());
          shown = json.total ?? json.runs.length;
        }),
      );
    }
    searching = false;
    await appends;
    figures[name] = {
      shown,
      p50: rounded(median(times)),
      p95: rounded(percentile(times, 0.95)),
      longestAppend: rounded(longestAppend),
    };
  }

  const waits = [];
  for (let repeat = 0; repeat < 7; repeat++) {
    const word = `fresh${order()}x`;
    await run.call('fetch', `"${word}"`);
    waits.push(
      await timed(async () => {
        while ((await server.request('GET', `/v1/runs?q=${word}`)).json.runs.length === 0) await sleep(20);
      }),
    );
  }
  return { ...figures, 'a new event, until found (longest of 7)': { p95: rounded(Math.max(...waits)) } };
}
