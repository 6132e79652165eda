/** What Postgres's background processes would do, and PGlite has none: checkpoints, vacuuming and statistics. */
import { quietMs } from '@/lib/server/platform/db/bulk-pages';
import type { Database } from '@/lib/server/platform/db/database';

export const UPKEEP_INTERVAL_MS = 1000;

/** Bounds both the log on disk and the time a restart takes after a crash. */
const CHECKPOINT_WAL_BYTES = 32 * 1024 * 1024;

const CHECKPOINT_DUE = `
  select 1 from pg_control_checkpoint() where pg_current_wal_insert_lsn() - redo_lsn > ${CHECKPOINT_WAL_BYTES}`;

/** A vacuum reads each of a table's indexes whole while appends wait. Up to this size, that takes a few milliseconds. */
const SMALL_INDEX_BYTES = 8_000_000;
const LULL_MS = 5000;

/**
 * Autovacuum's rule, with a higher floor: statistics from a nearly empty table lead to plans that scan it whole. A large
 * table's vacuum waits for a lull (`$1`), unless it has more dead rows than live ones.
 */
const TABLE_DUE = `
  select relid::regclass::text, bloated from pg_stat_user_tables, lateral (
    select n_dead_tup > 1000 + n_live_tup / 5
      and ($1 or n_dead_tup > n_live_tup or pg_indexes_size(relid) < ${SMALL_INDEX_BYTES}) as bloated
  ) as state
  where bloated or n_mod_since_analyze > 1000 + n_live_tup / 5
  order by greatest(last_analyze, last_vacuum) nulls first limit 1`;

export async function checkpointIfDue(query: (text: string) => Promise<unknown[]>): Promise<void> {
  if ((await query(CHECKPOINT_DUE)).length > 0) await query('checkpoint');
}

const beingCopied = new WeakSet<Database>();

export const isBeingCopied = (database: Database): boolean => beingCopied.has(database);

/** A checkpoint would recycle log that a copy of the files still needs. */
export async function withoutCheckpoints(database: Database, work: () => Promise<void>): Promise<void> {
  beingCopied.add(database);
  await work().finally(() => beingCopied.delete(database));
}

/** At most one table a turn, because appends wait meanwhile. */
export async function upkeep(database: Database): Promise<void> {
  const { query } = database;
  await checkpointIfDue(async (text) => (beingCopied.has(database) ? [] : query(text)));
  for (const [table, bloated] of await query<[string, boolean]>(TABLE_DUE, [quietMs() > LULL_MS])) {
    await query(bloated ? `vacuum analyze ${table}` : `analyze ${table}`);
  }
}
