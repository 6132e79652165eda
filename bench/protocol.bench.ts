/** The agents' side: Drydock on each engine and Salvor take each job turn about. It prints figures and judges none. */
import { readFileSync } from 'node:fs';
import { test } from '@playwright/test';
import { startServer } from '@/test/server';
import { ENGINES } from '@/test/store';
import { median, medianTime, rounded, timed } from './measure';
import { startSalvor } from './salvor';
import { connect, WORKLOAD_TOOLS } from './workload';

const ROUNDS = 3;

const during = (ms) => {
  const end = performance.now() + ms;
  return () => performance.now() < end;
};

async function eventsPerSecond(client, agents) {
  let held = 0;
  const ms = await timed(async () => {
    held = await client.converse(agents, during(2500));
  });
  return (held * 11_000) / ms;
}

async function stepMs(client, events) {
  const run = await client.thread();
  await run.pad(events);
  return medianTime(15, () => run.model('find'));
}

async function replayMs(client) {
  const run = await client.thread();
  await run.addCalls(1001);
  await run.release();
  return timed(run.replay);
}

const fill = (client, runs) => {
  let left = runs;
  return client.converse(32, () => left-- > 0);
};

const peakMB = ({ process: { pid } }) =>
  Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

async function withServers(work) {
  const servers = { salvor: await startSalvor(WORKLOAD_TOOLS) };
  if (!servers.salvor) delete servers.salvor;
  for (const engine of ENGINES) servers[engine] = await startServer(engine, { tools: WORKLOAD_TOOLS });
  const clients = Object.entries(servers).map(([name, server]) => ({ name, server, ...connect(server) }));
  const table = {};

  async function compare(job, measure, rounds = ROUNDS) {
    const samples = clients.map(() => []);
    for (let round = 0; round < rounds; round++) {
      for (const [at, client] of clients.entries()) samples[at].push(await measure(client));
    }
    const row = Object.fromEntries(clients.map(({ name }, at) => [name, rounded(median(samples[at]))]));
    for (const engine of row.salvor ? ENGINES : []) {
      row[`${engine} ×`] = rounded(job.endsWith('a second') ? row[engine] / row.salvor : row.salvor / row[engine]);
    }
    table[job] = row;
  }

  try {
    await work(compare, clients);
    await compare('peak memory, MB', ({ server }) => peakMB(server), 1);
    console.table(table);
  } finally {
    await Promise.all(clients.map(({ server }) => server.kill()));
  }
}

test('recording and replaying', () =>
  withServers(async (compare, clients) => {
    for (const client of clients) await client.converse(32, during(2000));
    for (const agents of [32, 1])
      await compare(`${agents} agents, events a second`, (client) => eventsPerSecond(client, agents));
    for (const events of [10, 10_000, 50_000])
      await compare(`a step at ${events} events, ms`, (client) => stepMs(client, events), 1);
    await compare('replaying 1,001 events, ms', replayMs, 1);
  }));

test('listing', () =>
  withServers(async (compare, clients) => {
    let held = 0;
    for (const runs of (process.env.RUNS ?? '1000,10000,100000').split(',').map(Number)) {
      for (const client of clients) await fill(client, runs - held);
      held = runs;
      await compare(`newest 50 of ${runs} runs, ms`, ({ name, send }) =>
        medianTime(name === 'salvor' ? 1 : 15, () => send('/v1/runs?limit=50')),
      );
    }
    for (const { name, thread, send } of clients.filter((client) => client.name !== 'salvor')) {
      for (let parked = 0; parked < 200; parked++) {
        const run = await thread();
        await run.tool('wire');
        await run.release();
      }
      console.log(
        `${name}: the inbox, with 200 parked among ${held} runs:`,
        rounded(await medianTime(25, () => send('/api/inbox'))),
        'ms',
      );
    }
  }));
