/**
 * Follows each erasure in the action log with a wipe of the embedded database's files. How far the log has been followed
 * is written down only once a wipe has ended, so one that a crash cuts short is made again.
 */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { clusterPath } from '@/lib/server/platform/db/embedded/folder';
import { wipeCluster } from '@/lib/server/platform/db/embedded/wipe';

const INTERVAL_MS = 500;
/** Erasures that keep coming share a wipe, for at most this long. */
const PATIENCE_MS = 60_000;
const RETRY_MS = 60_000;

const SINCE = `
  select coalesce(max(position), $1), coalesce(max(position) filter (where action like '%erase%'), 0)
  from actions where position > $1`;

export function wipeAfterErasures({ config, database, jobs, log }: Kernel): void {
  if (database.engine !== 'embedded') return;
  const cluster = clusterPath(config.dataDir);
  const marker = join(cluster, 'drydock-wiped');
  let seen = (existsSync(marker) && Number.parseInt(readFileSync(marker, 'utf8'), 10)) || 0;
  let owedSince: number | undefined;
  let notBefore = 0;

  jobs.every('wipe erased text', INTERVAL_MS, async () => {
    const [[head, erasure] = [seen, 0]] = await database.query<[number, number]>(SINCE, [seen]);
    const began = performance.now();
    seen = head;
    if (erasure > 0) owedSince ??= began;
    if (owedSince === undefined || began < notBefore || (erasure > 0 && began - owedSince < PATIENCE_MS)) return;
    try {
      const { longestHoldMs } = await wipeCluster(database, cluster, jobs.stopping);
      writeFileSync(marker, `${head}\n`, { flush: true });
      owedSince = undefined;
      log.info(
        { through: head, ms: Math.round(performance.now() - began), longestHoldMs },
        'erased text has left the data folder',
      );
    } catch (error) {
      notBefore = performance.now() + RETRY_MS;
      if (!jobs.stopping.aborted) throw error;
    }
  });
}
