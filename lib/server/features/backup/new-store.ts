/** Makes a store where there is none, in one transaction: afterwards there is a whole store or still none. */

import { existsSync, renameSync } from 'node:fs';
import { drizzle } from 'drizzle-orm/postgres-js';
import type { Config } from '@/lib/server/platform/config';
import type { Transaction } from '@/lib/server/platform/db/database';
import { openEmbedded } from '@/lib/server/platform/db/embedded/engine';
import { clusterPath, lockFolder, removeLeftovers, restorePath } from '@/lib/server/platform/db/embedded/folder';
import { sync } from '@/lib/server/platform/db/embedded/sync';
import { checkpointIfDue } from '@/lib/server/platform/db/embedded/upkeep';
import { lockMigrations } from '@/lib/server/platform/db/migrate';
import { listTables } from './catalogue';
import { ownSession, UNHURRIED } from './own-session';

/** It calls `tidy` between large writes. */
type Fill<Result> = (tx: Transaction, tidy?: () => Promise<unknown>) => Promise<Result>;

const NEVER = 'and a restore never overwrites one';

async function inPostgres<Result>(url: string, fill: Fill<Result>): Promise<Result> {
  const { client, close } = await ownSession(url);
  try {
    return await drizzle(client).transaction(async (tx) => {
      await tx.execute(UNHURRIED);
      await tx.execute('set local synchronous_commit = on');
      // A server that starts meanwhile waits, and then finds the whole store.
      await lockMigrations(tx);
      if ((await listTables(tx)).length > 0) {
        throw new Error(
          `the database at DATABASE_URL has tables, so it may be a store, ${NEVER}. Use an empty database or schema`,
        );
      }
      return fill(tx);
    });
  } finally {
    await close();
  }
}

async function inFolder<Result>(dataDir: string, fill: Fill<Result>): Promise<Result> {
  const unlock = lockFolder(dataDir);
  try {
    if (existsSync(clusterPath(dataDir)))
      throw new Error(`${dataDir} holds a store, ${NEVER}. Name a new folder with --data`);
    removeLeftovers(dataDir);
    const { client, failure, close } = await openEmbedded(restorePath(dataDir));
    const filled = drizzle(client).transaction((tx) => fill(tx, () => checkpointIfDue((text) => tx.execute(text))));
    const result = await Promise.race([filled, failure.then((error) => Promise.reject(error))]).finally(close);
    renameSync(clusterPath(restorePath(dataDir)), clusterPath(dataDir));
    sync(dataDir);
    return result;
  } finally {
    removeLeftovers(dataDir);
    unlock();
  }
}

export function makeStore<Result>(
  { databaseUrl, dataDir }: Pick<Config, 'databaseUrl' | 'dataDir'>,
  fill: Fill<Result>,
): Promise<Result> {
  return databaseUrl ? inPostgres(databaseUrl, fill) : inFolder(dataDir, fill);
}
