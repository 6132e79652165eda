/**
 * Removes from the cluster's files the text that no live row holds: in planner statistics, indexes, tables with their
 * TOAST, and the write-ahead log. `VACUUM FULL` would hold the one connection for as long as the store is large, so this
 * writes zeros in place, in steps between which appends get their turn. It can be cut short and run again at any point.
 */
import { open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database, Transaction } from '@/lib/server/platform/db/database';
import { isSound, seal, wipedPage } from './heap-page';
import { type Page, readPages, writePages } from './page-files';
import { isBeingCopied } from './upkeep';

/** It divides the pages of a file, so that no step spans two. */
const PAGES_PER_STEP = 128;
const PAUSE_MS = 5;

/** Columns that hold only a digest or a word of Drydock's own. Their statistics and indexes stay. */
const NO_CONTENT = `'{action,basis,call,cause,digest,hash,identity,kind,lane,outcome,program,project,ref,shared_key,state,status,tool,verdict,version}'`;

/** The `name` of a run's secret is that of a masked field. */
const TEXT_COLUMNS = `
  select attrelid, attnum, relkind from pg_attribute join pg_class on pg_class.oid = attrelid
  where relnamespace = 'public'::regnamespace and attnum > 0 and attname <> all (${NO_CONTENT})
    and not (attname = 'name' and relname like 'run_secrets%')
    and atttypid = any ('{text,varchar,json,jsonb,bytea,text[]}'::regtype[])`;

/** Upkeep gathers them again once the table has changed enough. */
const FORGET_STATISTICS = `
  delete from pg_statistic where (starelid, staattnum) in (select attrelid, attnum from (${TEXT_COLUMNS}) as texts)`;

/** A key outlives its row in the upper pages of an index, where zeros would break the order. */
const TEXT_INDEXES = `select distinct attrelid::regclass::text from (${TEXT_COLUMNS}) as texts where relkind = 'i'`;

const TABLES = `
  select part::regclass::text from pg_class, unnest(array[oid, reltoastrelid]) as part
  where part <> 0 and (relnamespace = 'public'::regnamespace and relkind = 'r' or oid = 'pg_statistic'::regclass)`;

/** Writes a table's changed pages out and drops all of them from memory. Being temporary, it adds nothing to the schema. */
const EVICT = `
  create or replace function pg_temp.evict(regclass, out evicted int, out flushed int, out skipped int)
  language c strict as '$libdir/pg_buffercache', 'pg_buffercache_evict_relation'`;

interface Wipe {
  database: Database;
  cluster: string;
  /** Runs `work` while nothing else uses the database or copies its files. */
  step(work: (tx: Transaction) => Promise<unknown>): Promise<void>;
  signal: AbortSignal;
}

/** The pages from `first` to `last`, wiped. Which rows are live is Postgres's own answer. */
async function wipePages(tx: Transaction, cluster: string, table: string, first: number, last: number): Promise<void> {
  const [found] = await tx.execute<{ live: string | null; path: string }>(`
    select string_agg(ctid::text, ' ') as live, pg_relation_filepath('${table}') as path
    from ${table} where ctid >= '(${first},0)' and ctid < '(${last + 1},0)'`);
  const [eviction] = await tx.execute<{ skipped: number }>(`select skipped from pg_temp.evict('${table}')`);
  if (!found || eviction?.skipped !== 0) throw new Error(`${table} could not be written out`);
  const live = new Set(found.live?.split(' '));
  const wiped = readPages(cluster, found.path, first, last - first + 1).flatMap(({ block, bytes: stored }): Page[] => {
    const bytes = wipedPage(stored, (row) => live.has(`(${block},${row})`));
    if (!bytes) return [];
    // A new checksum would hide the damage.
    if (!isSound(stored, block)) throw new Error(`page ${block} of ${table} is damaged`);
    seal(bytes, block);
    return [{ block, bytes }];
  });
  writePages(cluster, found.path, wiped);
}

/** Most pages have nothing to wipe, which their files show without the database. */
async function wipeTable({ database, cluster, step, signal }: Wipe, table: string): Promise<void> {
  const [[path, size] = ['', 0]] = await database.query<[string, number]>(
    'select pg_relation_filepath($1::text::regclass), (pg_relation_size($1::text::regclass) / 8192)::int',
    [table],
  );
  for (let from = 0; from < size; from += PAGES_PER_STEP) {
    const blocks = readPages(cluster, path, from, PAGES_PER_STEP).flatMap(({ block, bytes }) =>
      wipedPage(bytes, () => false) ? block : [],
    );
    if (blocks.length > 0) await step((tx) => wipePages(tx, cluster, table, Math.min(...blocks), Math.max(...blocks)));
    else await sleep(1, undefined, { signal });
  }
}

/** A segment that is finished with is renamed to lie ahead of the current one, with all that it held. */
async function wipeLog({ database, cluster, step }: Wipe): Promise<void> {
  const folder = join(cluster, 'pg_wal');
  await database.query('set wal_recycle = off');
  try {
    for (const name of (await readdir(folder)).filter((name) => /^[0-9A-F]{24}$/.test(name)).sort()) {
      let file: Awaited<ReturnType<typeof open>> | undefined;
      try {
        await step(async (tx) => {
          const [at] = await tx.execute<{ name: string }>(
            'select pg_walfile_name(pg_current_wal_insert_lsn()) as name',
          );
          if (!at || name <= at.name) return;
          file = await open(join(folder, name), 'r+');
          await file.writeFile(Buffer.alloc((await file.stat()).size));
        });
        await file?.datasync();
      } finally {
        await file?.close();
      }
    }
    // The log moves on to a clean segment, and the checkpoint deletes all before it.
    await step((tx) => tx.execute('select pg_switch_wal()'));
    await step((tx) => tx.execute('checkpoint'));
  } finally {
    await database.query('reset wal_recycle');
  }
}

/** Gives the longest time for which it held the database. It throws once `signal` is aborted. */
export async function wipeCluster(
  database: Database,
  cluster: string,
  signal: AbortSignal,
): Promise<{ longestHoldMs: number }> {
  let longestHoldMs = 0;
  async function step(work: (tx: Transaction) => Promise<unknown>): Promise<void> {
    for (let done = false; !done; await sleep(PAUSE_MS, undefined, { signal })) {
      done = await database.db.transaction(async (tx) => {
        if (isBeingCopied(database)) return false;
        const began = performance.now();
        await work(tx);
        longestHoldMs = Math.max(longestHoldMs, Math.round(performance.now() - began));
        return true;
      });
    }
  }
  const wipe = { database, cluster, step, signal };
  for (const statement of [EVICT, FORGET_STATISTICS]) await step((tx) => tx.execute(statement));
  for (const [index] of await database.query<[string]>(TEXT_INDEXES))
    await step((tx) => tx.execute(`reindex index ${index}`));
  // From here on, the files show every row that was dead at the start.
  await step((tx) => tx.execute('checkpoint'));
  for (const [table] of await database.query<[string]>(TABLES)) await wipeTable(wipe, table);
  await wipeLog(wipe);
  return { longestHoldMs };
}
