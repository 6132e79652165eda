/** Drydock as it would be run: one embedded server, or two on a Postgres of their own behind nginx. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startNginx } from '@/test/nginx';
import { createCluster } from '@/test/postgres';
import { startServer } from '@/test/server';
import { type Engine, scratchDir } from '@/test/store';
import { createDisk } from './disk';
import { DECLARATIONS } from './tools';
import { startWire } from './wire';

/** In seconds. Short, so that leases lapse during outages and a dead agent's run is soon taken up. */
export const LEASE_TTL = 2;

/** `cleanUp` is given each thing that must be undone. */
export async function deploy(engine: Engine, roundRobin: boolean, cleanUp: (undo: () => unknown) => void) {
  const disk = createDisk(engine);
  cleanUp(disk.remove);
  // Small log segments, so that a full disk stops the log as well as the tables.
  const cluster =
    engine === 'postgres' ? await createCluster(disk.dir, { initdbFlags: ['--wal-segsize=1'] }) : undefined;
  cleanUp(() => cluster?.stop('immediate').catch(() => {}));
  const wire = cluster && (await startWire(cluster.port));
  cleanUp(() => wire?.close());

  const store = wire
    ? { dataDir: scratchDir(), databaseUrl: `postgres://postgres@127.0.0.1:${wire.port}/postgres` }
    : { dataDir: join(disk.dir, 'data') };
  const options = { store, tools: DECLARATIONS, leaseTtl: LEASE_TTL, env: disk.env, expectErrors: true };
  const servers = await Promise.all((cluster ? [1, 2] : [1]).map(() => startServer(engine, options)));
  cleanUp(() => Promise.all(servers.map((server) => server.kill())));
  const nginx = cluster && (await startNginx(servers, { roundRobin }));
  cleanUp(() => nginx?.stop());

  const isRunning = ({ process }) => process.exitCode === null && process.signalCode === null;
  const isReady = (server) =>
    server.request('GET', '/readyz').then(
      ({ status }) => status === 200,
      () => false,
    );

  return {
    disk,
    cluster,
    wire,
    servers,
    url: (nginx ?? servers[0]).url,
    isRunning,
    /** Of all that the servers and Postgres have printed. */
    countInLogs: (pattern: RegExp) =>
      [...servers.map(({ output }) => output), cluster ? readFileSync(cluster.log, 'utf8') : ''].join('').split(pattern)
        .length - 1,
    /** Starts whatever has stopped, as a supervisor would, and waits until every server is ready. */
    async heal() {
      let failure;
      for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(50)) {
        try {
          if (cluster && !(await isReady(servers[0])) && !(await cluster.isRunning())) await cluster.start();
          for (const server of servers) if (!isRunning(server)) await server.restart();
          if ((await Promise.all(servers.map(isReady))).every(Boolean)) return;
        } catch (error) {
          failure = error;
        }
      }
      throw new Error(`Drydock did not come back: ${failure?.message ?? servers[0].output.slice(-2000)}`);
    },
  };
}
