/**
 * A copy of the embedded database, taken while it is written to. This is Postgres's own online backup: the files are
 * copied in any state, and opening the copy replays the log over them up to one moment. Appends wait only for a
 * checkpoint and a switch of log file, however large the store.
 */
import { constants } from 'node:fs';
import { copyFile, mkdir, readdir, rm, stat, statfs, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '@/lib/domain/refusal';
import type { Connection, Database } from '@/lib/server/platform/db/database';
import { openCluster } from './engine';
import { clusterPath, copyPath } from './folder';
import { withoutCheckpoints } from './upkeep';

/** Left for the store itself, which stops if the disk fills. */
const SPARE_BYTES = 256 * 1024 * 1024;
const WAL = 'pg_wal';
const NOT_COPIED = /^pg_wal[\\/][^\\/]*[0-9A-F]{24}|postmaster\.pid$|pg_internal\.init$|pgsql_tmp/;

/** A file may be dropped meanwhile, and the log then says so. */
function unlessGone(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

async function requireRoom({ query }: Database, dataDir: string): Promise<void> {
  const [[size] = []] = await query<[string]>('select sum(pg_database_size(oid)) from pg_database');
  const { bavail, bsize } = await statfs(dataDir);
  const [needed, free] = [Number(size) + SPARE_BYTES, bavail * bsize];
  if (free >= needed) return;
  const [neededMb, freeMb] = [needed, free].map((bytes) => Math.round(bytes / 1e6));
  throw new Refusal('wrong_state', `A backup needs ${neededMb} MB free beside the store, and there is ${freeMb} MB.`);
}

async function copyCluster({ query }: Database, from: string, to: string): Promise<void> {
  const copy = (name: string): Promise<void> => copyFile(join(from, name), join(to, name), constants.COPYFILE_FICLONE);
  const [[first = ''] = []] = await query<[string]>("select pg_walfile_name(pg_backup_start('drydock', true))");
  let stopped: [last: string, label: string][];
  try {
    await mkdir(to, { mode: 0o700 });
    for (const name of (await readdir(from, { recursive: true })).filter((name) => !NOT_COPIED.test(name)).sort()) {
      const found = await stat(join(from, name)).catch(unlessGone);
      await (found?.isDirectory() ? mkdir(join(to, name)) : copy(name).catch(unlessGone));
    }
  } finally {
    stopped = await query('select pg_walfile_name(lsn), labelfile from pg_backup_stop(false)');
  }
  const [[last, label] = ['', '']] = stopped;
  for (const name of await readdir(join(from, WAL))) if (name >= first && name <= last) await copy(join(WAL, name));
  // With it, Postgres refuses to open a copy that lacks any of that log.
  await writeFile(join(to, 'backup_label'), label);
}

/** One at a time for a store. Closing the copy removes it. */
export async function openLiveCopy(database: Database, dataDir: string): Promise<Connection> {
  const path = copyPath(dataDir);
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true });
  await requireRoom(database, dataDir);
  try {
    await withoutCheckpoints(database, () => copyCluster(database, clusterPath(dataDir), path));
    const copy = await openCluster({ cluster: path, durable: false });
    return { ...copy, close: () => copy.close().finally(remove) };
  } catch (error) {
    await remove();
    throw error;
  }
}
