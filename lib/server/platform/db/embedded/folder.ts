/** The data folder: held by one process at a time, and holding either a whole database or none. */

import { closeSync, existsSync, mkdirSync, openSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tryLock } from 'fs-native-extensions';
import { extract } from 'tar';
import { PACKAGE_ROOT } from '@/lib/server/platform/package-root';
import { sync } from './sync';

export class FolderInUse extends Error {
  override readonly name = 'FolderInUse';
}

/** The kernel holds the lock and drops it when the process dies, so it is never stale. Returns the release. */
export function lockFolder(dataDir: string): () => void {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const descriptor = openSync(join(dataDir, 'lock'), 'a');
  if (tryLock(descriptor)) return () => closeSync(descriptor);
  closeSync(descriptor);
  throw new FolderInUse(`the data folder ${dataDir} is in use by another Drydock process`);
}

export const clusterPath = (dataDir: string): string => join(dataDir, 'database');
/** Where a backup copies the cluster to, and where a restore builds one. */
export const copyPath = (dataDir: string): string => join(dataDir, 'database.copy');
export const restorePath = (dataDir: string): string => join(dataDir, 'restoring');

/** What a killed backup or restore left. It may hold payloads that are later erased. Call it with the lock held. */
export function removeLeftovers(dataDir: string): void {
  for (const path of [copyPath(dataDir), restorePath(dataDir)]) rmSync(path, { recursive: true, force: true });
}

const EMPTY_CLUSTER = join(PACKAGE_ROOT, 'dist', 'empty-cluster', 'cluster.tar.gz');

/** A new cluster gets its real name only once it is all on disk. Returns its path. */
export function ensureCluster(dataDir: string, durable = true): string {
  const cluster = clusterPath(dataDir);
  if (existsSync(cluster)) return cluster;
  const draft = `${cluster}.new`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { mode: 0o700 });
  extract({ file: EMPTY_CLUSTER, cwd: draft, sync: true, strict: true, preserveOwner: false });
  if (durable) for (const entry of readdirSync(draft, { recursive: true, encoding: 'utf8' })) sync(join(draft, entry));
  sync(draft);
  renameSync(draft, cluster);
  sync(dataDir);
  sync(dirname(dataDir));
  return cluster;
}
