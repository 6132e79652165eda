/** Connects to the engine that the configuration names, and brings its schema up to date. */
import { join } from 'node:path';
import { drizzle } from 'drizzle-orm/postgres-js';
import { migrate } from 'drizzle-orm/postgres-js/migrator';
import postgres, { type Sql } from 'postgres';
import type { Config } from '@/lib/server/platform/config';
import { openEmbedded } from '@/lib/server/platform/db/embedded/engine';
import { summariseError } from '@/lib/server/platform/log';
import { PACKAGE_ROOT } from '@/lib/server/platform/package-root';
import type { Connection, Database } from './database';
import { ADVISORY_LOCKS } from './locks';

/** `client` must have one connection, because the lock belongs to a session. */
async function migrateAlone(client: Sql): Promise<void> {
  await client`select pg_advisory_lock(${ADVISORY_LOCKS.migrations})`;
  await migrate(drizzle(client), { migrationsFolder: join(PACKAGE_ROOT, 'drizzle') });
  await client`select pg_advisory_unlock(${ADVISORY_LOCKS.migrations})`;
}

/**
 * A server that freezes or loses its network inside a transaction keeps its locks, and the other servers' commits wait
 * behind them. No transaction of ours waits for anything but the database, so Postgres may end one that goes quiet.
 */
const SESSION = { idle_in_transaction_session_timeout: 10_000 };

async function connectPostgres(url: string): Promise<Connection> {
  const migrator = postgres(url, { max: 1, onnotice: false, connect_timeout: 10, connection: SESSION });
  let unsynced: boolean;
  try {
    await migrateAlone(migrator);
    unsynced = (await migrator`show synchronous_commit`)[0]?.synchronous_commit === 'off';
  } catch (error) {
    throw new Error(`cannot use the database at DATABASE_URL: ${summariseError(error).message}`);
  } finally {
    await migrator.end();
  }
  // With it off, a crash loses commits that were answered. Any other setting is at least as safe, and is kept.
  const connection = { ...SESSION, ...(unsynced && { synchronous_commit: 'on' }) };
  // The default pause between reconnections grows, and would outlast a restart of Postgres by many seconds.
  const client = postgres(url, { onnotice: false, backoff: 0.25, connection });
  return { client, failure: new Promise(() => {}), close: () => client.end({ timeout: 5 }) };
}

async function connectEmbedded(dataDir: string): Promise<Connection> {
  const connection = await openEmbedded(dataDir);
  try {
    await migrateAlone(connection.client);
  } catch (error) {
    await connection.close();
    throw error;
  }
  return connection;
}

export async function openDatabase(config: Pick<Config, 'databaseUrl' | 'dataDir'>): Promise<Database> {
  const { databaseUrl, dataDir } = config;
  const { client, failure, close } = await (databaseUrl ? connectPostgres(databaseUrl) : connectEmbedded(dataDir));
  return {
    engine: databaseUrl ? 'postgres' : 'embedded',
    db: drizzle(client),
    query: (text, params = []) => client.unsafe(text, params as never[], { prepare: true }).values() as never,
    listen: (channel, hear) => client.listen(channel, hear),
    failure,
    close,
  };
}
