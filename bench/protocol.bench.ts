/** The agents' side: Drydock on each engine and Salvor take each job turn about. It prints figures and judges none. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { test } from '@playwright/test';
import { buildSync } from 'esbuild';
import postgres from 'postgres';
import { residentMb } from '@/test/memory';
import { startServer } from '@/test/server';
import { createStore, ENGINES, scratchDir } from '@/test/store';
import { command } from './command';
import { medianTime, timed } from './measure';
import { startSalvor } from './salvor';
import { sideBySide } from './side-by-side';
import { connect, EVENTS_PER_CONVERSATION, WORKLOAD_TOOLS } from './workload';

const ROUNDS = 3;

let load: Worker;

test.beforeAll(() => {
  const outfile = join(scratchDir(), 'load-thread.cjs');
  const entryPoints = [join(import.meta.dirname, 'load-thread.ts')];
  buildSync({ entryPoints, outfile, bundle: true, platform: 'node', mainFields: ['module', 'main'] });
  load = new Worker(outfile, { execArgv: [] });
});
test.afterAll(() => load.terminate());

/** Search catches up before the next server's turn, which it would otherwise slow. */
async function eventsPerSecond(client, agents, { onSdk = false, forMs = 3000 } = {}) {
  const { url, token } = client.server;
  load.postMessage({ url, token, agents, forMs, onSdk: onSdk && client.isOurs });
  const [{ orders, ms }] = await once(load, 'message');
  client.orders.push(...orders);
  await catchUp(client);
  return (orders.length * EVENTS_PER_CONVERSATION * 1000) / ms;
}

const catchUp = async ({ isOurs, untilIndexed }) => (isOurs ? (await timed(untilIndexed)) / 1000 : undefined);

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

/** Tables and indexes, without the write-ahead log of any engine, whose size is bounded. */
async function storeBytes({ server: { dir, store } }) {
  if (!store?.databaseUrl) {
    const sizes = execFileSync('du', ['-sb', '--exclude=pg_wal', '--exclude=*-wal', dir ?? store.dataDir]);
    return Number.parseInt(sizes.toString(), 10);
  }
  const sql = postgres(store.databaseUrl, { max: 1 });
  const [{ size }] = await sql`select pg_database_size(current_database()) as size`.finally(sql.end);
  return Number(size);
}

async function withServers(title, work) {
  const servers = { Salvor: await startSalvor(WORKLOAD_TOOLS) };
  if (!servers.Salvor) delete servers.Salvor;
  for (const engine of ENGINES) servers[engine] = await startServer(engine, { tools: WORKLOAD_TOOLS });
  const clients = Object.entries(servers).map(([name, server]) => {
    return { name, server, isOurs: name !== 'Salvor', ...connect(server) };
  });
  const { compare, print } = sideBySide(title, 'Salvor', clients);
  try {
    await work(compare, clients);
    print();
  } finally {
    await Promise.all(clients.map(({ server }) => server.kill()));
  }
}

test('recording and replaying', () =>
  withServers('recording', async (compare, clients) => {
    for (const client of clients) await eventsPerSecond(client, 32);
    await compare('32 agents, events a second', 5, (client) => eventsPerSecond(client, 32));
    await compare('one agent, events a second', 5, (client) => eventsPerSecond(client, 1));
    await compare('one agent on our SDK, events a second', 5, (client) => eventsPerSecond(client, 1, { onSdk: true }));
    await compare('replaying 1001 events, ms', ROUNDS, replayMs);
    for (const events of [10, 10_000, 50_000])
      await compare(`a step at ${events} events, ms`, 1, (client) => stepMs(client, events));
  }));

test('servers that have just started', async () => {
  const starts = {
    ...(process.env.SALVOR && { Salvor: () => startSalvor(WORKLOAD_TOOLS) }),
    ...Object.fromEntries(ENGINES.map((engine) => [engine, () => startServer(engine, { tools: WORKLOAD_TOOLS })])),
  };
  const entrants = Object.entries(starts).map(([name, start]) => ({ name, start }));
  const { compare, print } = sideBySide('cold', 'Salvor', entrants);
  await compare('24 agents from a cold start', 5, async ({ name, start }) => {
    const server = await start();
    const client = { server, isOurs: false, name, ...connect(server) };
    const rateFor = (forMs) => eventsPerSecond(client, 24, { forMs });
    const rates = {
      'first 2 s, events a second': await rateFor(2000),
      'next 5 s, events a second': await rateFor(5000),
    };
    await server.kill();
    return rates;
  });
  print();
});

test('a large store', () => {
  test.setTimeout(1_800_000);
  return withServers('store', async (compare) => {
    let held = 0;
    for (const runs of (process.env.RUNS ?? '10000,100000').split(',').map(Number)) {
      await compare(`search catches up after ${runs - held} runs, s`, 1, async (client) => {
        await client.addConversations(runs - held);
        return catchUp(client);
      });
      held = runs;
      await compare(`newest 50 of ${runs} runs, ms`, ROUNDS, ({ isOurs, send }) =>
        medianTime(isOurs ? 15 : 1, () => send('/v1/runs?limit=50')),
      );
    }
    await compare(
      'disk per event, bytes',
      1,
      async (client) => (await storeBytes(client)) / held / EVENTS_PER_CONVERSATION,
    );
    const ours = (job, rounds, measure) =>
      compare(job, rounds, (client) => (client.isOurs ? measure(client) : undefined));
    await ours('the inbox with 200 parked, ms', 1, async ({ thread, send }) => {
      for (let parked = 0; parked < 200; parked++) {
        const run = await thread();
        await run.tool('wire');
        await run.release();
      }
      return medianTime(25, () => send('/api/inbox'));
    });
    await ours('drydock list, ms', 7, ({ server }) => timed(() => command(server, ['list'])));
    await compare('peak memory, MB', 1, async (client) => {
      if (client.isOurs) await client.server.request('GET', '/runs');
      return residentMb(client.server.process.pid, 'VmHWM');
    });
    await ours('ready again after kill -9, ms', ROUNDS, ({ server }) => timed(server.restart));
  });
});

test('a first start', async () => {
  const { compare, print } = sideBySide(
    'start',
    'none',
    ENGINES.map((name) => ({ name })),
  );
  await compare('ready on an empty store, ms', 5, async ({ name }) => {
    const store = await createStore(name);
    const began = performance.now();
    const server = await startServer(name, { store, tools: WORKLOAD_TOOLS });
    const ms = performance.now() - began;
    await server.kill();
    return ms;
  });
  print();
});
