/** Two servers on one Postgres behind nginx, and what they ask of it. It prints figures and judges none. */
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from '@playwright/test';
import postgres from 'postgres';
import { openFeed } from '@/test/feed';
import { startNginx } from '@/test/nginx';
import { createCluster } from '@/test/postgres';
import { startServer } from '@/test/server';
import { scratchDir } from '@/test/store';
import { median, medianTime, rounded, timed } from './measure';
import { connect, WORKLOAD_TOOLS } from './workload';

const EVENTS_PER_CONVERSATION = 11;

async function withServers(store, work) {
  const first = await startServer('postgres', { tools: WORKLOAD_TOOLS, store });
  const servers = [first, await startServer('postgres', { tools: WORKLOAD_TOOLS, store: first.store })];
  const fronts = { hashed: await startNginx(servers), 'round robin': await startNginx(servers, { roundRobin: true }) };
  const clients = Object.entries({ 'one server': first, ...fronts }).map(([name, { url }]) => ({
    name,
    ...connect({ url, token: first.token }),
  }));
  try {
    await work(servers, clients);
  } finally {
    await Promise.all([...servers.map((one) => one.kill()), ...Object.values(fronts).map((one) => one.stop())]);
  }
}

test('a step and a live feed, across servers', () =>
  withServers(undefined, async (servers, clients) => {
    const table = {};
    for (const client of clients) {
      await (await client.thread()).addCalls(600);
      table[client.name] = {};
      for (const events of [10, 50_000]) {
        const run = await client.thread();
        await run.pad(events);
        table[client.name][`ms a step, at ${events} events`] = rounded(await medianTime(25, () => run.model('find')));
      }
    }
    console.table(table);

    const run = await clients[0].thread();
    const feed = await openFeed(servers[1], run.id);
    const delays = [];
    for (let round = 0; round < 21; round++) {
      await sleep(200 + 50 * Math.random());
      const before = feed.messages;
      delays.push(
        await timed(async () => {
          await run.model('find');
          while (feed.messages === before) await sleep(1);
        }),
      );
    }
    feed.close();
    console.log('ms until a feed on the other server speaks', {
      median: rounded(median(delays)),
      most: rounded(Math.max(...delays)),
    });
  }));

/** In ms, of a process, its children that have ended, and those that have not. */
function cpuOf(pid) {
  try {
    const ticks = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 15);
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
    return [...ticks.map((count) => 10 * count), ...children.map(cpuOf)].reduce((sum, ms) => sum + ms);
  } catch {
    return 0;
  }
}

test('what an event costs Postgres', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'drydock-postgres-'));
  const cluster = await createCluster(dir);
  const databaseUrl = `${cluster.url}/postgres`;
  const sql = postgres(databaseUrl, { max: 1 });
  const postmaster = Number.parseInt(readFileSync(join(dir, 'data', 'postmaster.pid'), 'utf8'), 10);

  await withServers({ dataDir: scratchDir(), databaseUrl }, async (servers, [, client]) => {
    const reading = async () => {
      const [row] = await sql`
        select pg_current_xact_id()::text::float8 as commits, (pg_current_wal_lsn() - '0/0')::float8 as log,
          pg_database_size(current_database())::float8 as disk`;
      return {
        ...row,
        postgres: cpuOf(postmaster),
        servers: cpuOf(servers[0].process.pid) + cpuOf(servers[1].process.pid),
      };
    };
    const indexed = async () => {
      const behind = sql`select from runs left join search_runs on run_id = id where runs.length > coalesce(search_runs.length, 0) limit 1`;
      if ((await behind).length > 0) await sleep(500).then(indexed);
    };

    const table = {};
    for (const [load, agents, conversations] of [
      ['warm-up', 32, 400],
      ['1 agent', 1, 300],
      ['64 agents', 64, 2500],
    ]) {
      const before = await reading();
      let left = conversations;
      const seconds = (await timed(() => client.converse(agents, () => left-- > 0))) / 1000;
      const { commits } = await reading();
      await indexed();
      const after = await reading();
      const events = conversations * EVENTS_PER_CONVERSATION;
      const each = (field) => rounded((after[field] - before[field]) / events);
      table[load] = {
        'events/s': rounded(events / seconds),
        'commits/s': rounded((commits - before.commits) / seconds),
        'Postgres ms': each('postgres'),
        'servers ms': each('servers'),
        'log bytes': each('log'),
        'disk bytes': each('disk'),
      };
    }
    console.table(table);
    console.log(
      ...(await sql`
        select (select count(*) - 1 from pg_stat_activity where backend_type = 'client backend') as connections,
          (select round(avg(octet_length(envelope))) from events) as envelope_bytes`),
    );
  }).finally(async () => {
    await sql.end();
    await cluster.stop('immediate');
    rmSync(dir, { recursive: true });
  });
});
