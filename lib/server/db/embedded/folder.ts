/** The data folder: held by one process at a time, and holding either a whole database or none. */
import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tryLock } from 'fs-native-extensions';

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

function sync(path: string): void {
  const descriptor = openSync(path, 'r');
  fsyncSync(descriptor);
  closeSync(descriptor);
}

export const clusterPath = (dataDir: string): string => join(dataDir, 'database');

/** PGlite writes a new cluster without syncing it, so it gets its real name only once it is all on disk. */
export async function ensureCluster(dataDir: string, initialise: (path: string) => Promise<void>): Promise<void> {
  const cluster = clusterPath(dataDir);
  if (existsSync(cluster)) return;
  const draft = `${cluster}.new`;
  rmSync(draft, { recursive: true, force: true });
  await initialise(draft);
  for (const entry of readdirSync(draft, { recursive: true, encoding: 'utf8' })) sync(join(draft, entry));
  sync(draft);
  renameSync(draft, cluster);
  sync(dataDir);
  sync(dirname(dataDir));
}
