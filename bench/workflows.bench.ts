/** Workflows beside Temporal's and DBOS's, and how soon a worker goes on. It checks results, and judges no figure. */
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@playwright/test';
import { startServer } from '@/test/server';
import { ENGINES } from '@/test/store';
import { type Contender, startDbos, startDrydock, startTemporal } from './contenders';
import { median, rounded } from './measure';
import { timeResolves } from './resolve-to-step';

const CHAIN = { size: Number(process.env.CHAIN ?? 700), warmUps: 2, rounds: 7 };
const WORKLOADS = {
  chain: CHAIN,
  reads: CHAIN,
  models: CHAIN,
  fanOut: { size: Number(process.env.FAN_OUT ?? 150), warmUps: 10, rounds: 11 },
};
/** A peer has one kind of step. */
const forPeer = (workload) => (workload === 'fanOut' ? workload : 'chain');
/** For work that is left for later, such as indexing, which would slow the next contender. */
const SETTLE_MS = 400;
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
          const { ms, calls, results } = await contender.run(
            name.startsWith('Drydock') ? workload : forPeer(workload),
            size,
          );
          expect({ calls, results }, name).toEqual(expected);
          times.push(ms);
          await sleep(SETTLE_MS);
        }
      }
    } finally {
      await Promise.all(running.map(({ contender }) => contender.stop()));
    }
    const peers = running.filter(({ name }) => !name.startsWith('Drydock'));
    const rows = running.map(({ name, times }) => {
      const warm = times.slice(warmUps);
      const row = {
        'median, ms': rounded(median(warm)),
        fastest: rounded(Math.min(...warm)),
        slowest: rounded(Math.max(...warm)),
        'first, cold': rounded(times[0]),
        ...Object.fromEntries(
          peers.map((peer) => [`× ${peer.name}`, rounded(median(peer.times.slice(warmUps)) / median(warm))]),
        ),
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
