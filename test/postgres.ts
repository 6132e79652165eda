/** One real Postgres cluster for a whole test run. Each server under test gets its own database in it. */
import { execFile, execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import postgres from 'postgres';

const output = (command, ...args) => execFileSync(command, args, { encoding: 'utf8' }).trim();

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as { port: number };
  await once(server.close(), 'close');
  return port;
}

/** A running cluster in the empty folder `dir`. */
export async function createCluster(dir: string, { initdbFlags = [] as string[], settings = [] as string[] } = {}) {
  const bin = output('pg_config', '--bindir');
  // Postgres refuses to run as root.
  const owner =
    process.getuid?.() === 0
      ? { uid: Number(output('id', '-u', 'postgres')), gid: Number(output('id', '-g', 'postgres')) }
      : undefined;
  if (owner) chownSync(dir, owner.uid, owner.gid);
  const run = (program, ...args) =>
    promisify(execFile)(join(bin, program), ['-D', 'data', ...args], { cwd: dir, ...owner });

  const port = await freePort();
  const flags = [`-p ${port} -h 127.0.0.1 -k ${dir} -N 300`, ...settings].join(' -c ');
  const cluster = {
    url: `postgres://postgres@127.0.0.1:${port}`,
    port,
    log: join(dir, 'log'),
    start: () => run('pg_ctl', 'start', '-w', '-l', 'log', '-o', flags),
    stop: (mode: 'fast' | 'immediate') => run('pg_ctl', 'stop', '-m', mode),
    isRunning: () => run('pg_ctl', 'status').then(Boolean, () => false),
  };
  await run(
    'initdb',
    '--username=postgres',
    '--auth=trust',
    '--encoding=UTF8',
    '--no-locale',
    '--no-sync',
    ...initdbFlags,
  );
  await cluster.start();
  return cluster;
}

/**
 * Sets TEST_POSTGRES_URL for the test processes, and returns the function that removes the cluster. No test crashes this
 * cluster, so only a benchmark needs it to wait for the disk, or to vacuum the hundreds of databases that tests leave.
 */
export async function startCluster({ durable }: { durable: boolean }) {
  const dir = mkdtempSync(join(tmpdir(), 'drydock-postgres-'));
  const cluster = await createCluster(dir, {
    settings: durable ? [] : ['fsync=off', 'full_page_writes=off', 'autovacuum=off'],
  });
  process.env.TEST_POSTGRES_URL = cluster.url;
  return async () => {
    await cluster.stop('immediate');
    rmSync(dir, { recursive: true });
  };
}

/** The same database, reached through another port. */
export const atPort = (url: string, port: number | string) => Object.assign(new URL(url), { port }).href;

/** A copy of the database at `templateUrl`, or an empty one. */
export async function createDatabase(templateUrl?: string) {
  const template = templateUrl ? new URL(templateUrl).pathname.slice(1) : 'template1';
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  const sql = postgres(`${process.env.TEST_POSTGRES_URL}/postgres`, { max: 1 });
  await sql`create database ${sql(name)} template ${sql(template)}`;
  await sql.end();
  return `${process.env.TEST_POSTGRES_URL}/${name}`;
}

/** Cuts every connection to one database and refuses new ones, leaving the cluster to other tests. */
export async function stopDatabase(url: string) {
  const name = new URL(url).pathname.slice(1);
  const admin = postgres(`${process.env.TEST_POSTGRES_URL}/postgres`, { max: 1 });
  await admin`alter database ${admin(name)} allow_connections false`;
  await admin`select pg_terminate_backend(pid) from pg_stat_activity where datname = ${name}`;
  await admin.end();
}
