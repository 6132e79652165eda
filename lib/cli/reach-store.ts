/**
 * How an admin's command finds its store. With DRYDOCK_URL or DRYDOCK_TOKEN it asks that server. With neither, or with
 * `--data`, being able to open the store is the credential.
 */
import { existsSync } from 'node:fs';
import type { Remote } from '@/lib/sdk/http';
import { readMachineKey } from '@/lib/server/features/access/machine-key';
import { type Config, readConfig } from '@/lib/server/platform/config';
import type { Database } from '@/lib/server/platform/db/database';
import { clusterPath, FolderInUse } from '@/lib/server/platform/db/embedded/folder';
import { openDatabase } from '@/lib/server/platform/db/open';
import { remoteFromEnvironment } from './remote';

export type StoreFlags = { data?: string; auditDir?: string };

/** A server to ask, or an open store that the caller must close. */
export async function reachStore(
  flags: StoreFlags,
  beforeMaking: (dataDir: string) => void,
): Promise<Remote | { config: Config; database: Database }> {
  if (flags.data === undefined && (process.env.DRYDOCK_URL || process.env.DRYDOCK_TOKEN))
    return remoteFromEnvironment();
  const config = readConfig(flags, process.env);
  if (!config.databaseUrl && !existsSync(clusterPath(config.dataDir))) beforeMaking(config.dataDir);
  try {
    return { config, database: await openDatabase(config) };
  } catch (error) {
    const key = error instanceof FolderInUse && readMachineKey(config.dataDir);
    if (!key) throw error;
    return key;
  }
}
