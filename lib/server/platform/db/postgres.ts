/**
 * Connects to a Postgres server, directly or through a pooler such as PgBouncer. A pooler may give each transaction
 * another session, so behind one nothing is left in a session: no setting, prepared statement, lock or `LISTEN`.
 */
import { drizzle } from 'drizzle-orm/postgres-js';
import postgres from 'postgres';
import { summariseError } from '@/lib/server/platform/log';
import { type Database, type Db, queryOn } from './database';
import { migrate, OWN_SCHEMA } from './migrate';

const OLDEST_POSTGRES = 14;

/**
 * A server that freezes or loses its network inside a transaction keeps its locks, and the other servers' commits wait
 * behind them. No transaction of ours waits for anything but the database, so Postgres may end one that goes quiet.
 */
const QUIET_MS = 10_000;

/** PgBouncer takes a session back once a statement is answered, and loses one that was sent close behind it. */
const POOLER_SAFE = { prepare: false, max_pipeline: 1 } as const;

/** For one task, such as a migration or a backup. */
export const ONE_CONNECTION = {
  ...POOLER_SAFE,
  max: 1,
  max_lifetime: null,
  onnotice: false,
  connect_timeout: 10,
} as const;

/** The default pause between reconnections grows, and would outlast a restart of Postgres by many seconds. */
const LASTING = { onnotice: false, backoff: 0.25 } as const;

interface Server {
  version: number;
  /** Null if no schema on the search path can be used. */
  schema: string | null;
  schemaId: number;
  searchPath: string;
  unsynced: boolean;
  pooled: boolean;
}

const ADVICE: [RegExp, string][] = [
  [/unsupported startup parameter/, 'A pooler does not pass on settings in the URL. Use ALTER ROLE … SET instead'],
  [/^relation .* already exists/, 'Something else has a table of that name. Give Drydock a schema of its own'],
];

/** The error to show for a failure to start on the database. It never holds the URL, which may have a password. */
export function cannotUse(error: unknown, variable = 'DATABASE_URL'): Error {
  const { message } = summariseError(error);
  const advice = ADVICE.find(([pattern]) => pattern.test(message))?.[1];
  return new Error(`cannot use the database at ${variable}: ${message}${advice ? `. ${advice}` : ''}`);
}

/** Refuses a server that cannot hold a store. */
export async function inspectServer(client: postgres.Sql): Promise<Server> {
  const rows = await client.unsafe<(Server & { pid: number })[]>(`
    select current_setting('server_version_num')::int / 10000 as version, pg_backend_pid() as pid,
      current_schema() as schema, ${OWN_SCHEMA} as "schemaId", current_setting('search_path') as "searchPath",
      current_setting('synchronous_commit') = 'off' as unsynced`);
  const { pid, ...server } = rows[0] as (typeof rows)[number];
  if (server.version < OLDEST_POSTGRES)
    throw new Error(`it is Postgres ${server.version}, and Drydock needs ${OLDEST_POSTGRES} or later`);
  if (server.schema === null)
    throw new Error(`its search path (${server.searchPath}) has no schema that exists and that this user may use`);
  // A pooler greets each client with a process id of its own making.
  return { ...server, pooled: pid !== rows.state.pid };
}

/** Sets the limit on quiet in each transaction, for connections that cannot be given it when they start. */
function limitingQuiet(db: Db): Db {
  const begin = db.transaction.bind(db);
  db.transaction = (work, config) =>
    begin(async (tx) => {
      await tx.execute(`set local idle_in_transaction_session_timeout = ${QUIET_MS}`);
      return work(tx);
    }, config);
  return db;
}

async function prepareServer(url: string): Promise<Server> {
  const client = postgres(url, ONE_CONNECTION);
  try {
    const server = await inspectServer(client);
    if (server.pooled && server.unsynced) {
      throw new Error(
        'synchronous_commit is off, so a crash could lose the record of a payment, and Drydock cannot turn it on through a pooler. Use ALTER ROLE … SET synchronous_commit = on',
      );
    }
    await migrate(limitingQuiet(drizzle(client)));
    return server;
  } catch (error) {
    throw cannotUse(error);
  } finally {
    await client.end();
  }
}

function connectDirectly(url: string, { unsynced }: Server): postgres.Sql {
  // With it off, a crash loses commits that were answered. Any other setting is at least as safe, and is kept.
  const connection = { idle_in_transaction_session_timeout: QUIET_MS, ...(unsynced && { synchronous_commit: 'on' }) };
  return postgres(url, { ...LASTING, connection });
}

/** Some poolers keep track of prepared statements, and the URL can say so. */
const connectToPooler = (url: string): postgres.Sql =>
  postgres(url, { ...LASTING, ...POOLER_SAFE, prepare: /[?&]prepare=true(&|$)/.test(url) });

export async function openPostgres(url: string, listenUrl?: string): Promise<Database> {
  const server = await prepareServer(url);
  const client = server.pooled ? connectToPooler(url) : connectDirectly(url, server);
  const listener = listenUrl ? postgres(listenUrl, LASTING) : server.pooled ? undefined : client;
  // Channels belong to the whole database, which may hold a store in each of several schemas.
  const channel = (name: string): string => (server.schema === 'public' ? name : `${name}_${server.schemaId}`);
  return {
    engine: 'postgres',
    db: server.pooled ? limitingQuiet(drizzle(client)) : drizzle(client),
    query: queryOn(client),
    channel,
    cannotListen: !listener,
    listen: async (name, hear) =>
      listener
        ?.listen(channel(name), hear)
        .catch((error) => Promise.reject(cannotUse(error, listenUrl && 'DATABASE_LISTEN_URL'))),
    failure: new Promise(() => {}),
    close: async () => void (await Promise.all([client.end({ timeout: 5 }), listener?.end({ timeout: 5 })])),
  };
}
