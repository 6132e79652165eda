/** Workflows beside Temporal's and DBOS's, and how soon a worker goes on. It checks results, and judges no figure. */
import { expect, test } from '@playwright/test';
import { startServer } from '@/test/server';
import { ENGINES } from '@/test/store';
import { type Contender, startDbos, startDrydock, startTemporal, WIDTH } from './contenders';
import { median, rounded } from './measure';
import { timeResolves } from './resolve-to-step';

const WORKLOADS = {
  chain: { size: 1000, warmUps: 1, rounds: 5 },
  fanOut: { size: WIDTH, warmUps: 10, rounds: 11 },
};
const STARTS = {
  'Drydock, embedded': () => startDrydock('embedded'),
  'Drydock, Postgres': () => startDrydock('postgres'),
  Temporal: startTemporal,
  DBOS: startDbos,
};

for (const [workload, { size, warmUps, rounds }] of Object.entries(WORKLOADS)) {
  test(`${workload} of ${size}`, async () => {
    const running: { name: string; contender: Contender; times: number[] }[] = [];
    try {
      for (const [name, start] of Object.entries(STARTS)) {
        const contender = await start();
        if (typeof contender === 'string') console.log(`${name} is skipped: ${contender}.`);
        else running.push({ name, contender, times: [] });
      }
      const expected = { calls: size, results: Array.from({ length: size }, (_, at) => 2 * at) };
      for (let round = 0; round < warmUps + rounds; round++) {
        for (const { name, contender, times } of running) {
          const { ms, calls, results } = await contender.run(workload, size);
          expect({ calls, results }, name).toEqual(expected);
          times.push(ms);
        }
      }
    } finally {
      await Promise.all(running.map(({ contender }) => contender.stop()));
    }
    const temporal = running.find(({ name }) => name === 'Temporal')?.times.slice(warmUps);
    const rows = running.map(({ name, times }) => {
      const warm = times.slice(warmUps);
      const row = {
        'median, ms': rounded(median(warm)),
        fastest: rounded(Math.min(...warm)),
        slowest: rounded(Math.max(...warm)),
        'first, cold': rounded(times[0]),
        ...(temporal && { 'times as fast as Temporal': rounded(median(temporal) / median(warm)) }),
      };
      return [name, row];
    });
    console.table(Object.fromEntries(rows));
  });
}

for (const engine of ENGINES) {
  test(`resolved to next step on ${engine}`, async () => {
    const server = await startServer(engine);
    const times = await timeResolves(server, 21).finally(server.kill);
    console.table({ [engine]: { 'median, ms': rounded(median(times)), slowest: rounded(Math.max(...times)) } });
  });
}
