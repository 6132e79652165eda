/** Wires one server together: it makes the long-lived parts, hands each feature what it needs, and starts the jobs. */

import { setMaxListeners } from 'node:events';
import type { AccessNeeds } from '@/lib/server/features/access/needs';
import { newSecret } from '@/lib/server/features/access/secret';
import { openSessions } from '@/lib/server/features/access/sessions';
import { createTokenCheck } from '@/lib/server/features/access/token-check';
import { startAlerts } from '@/lib/server/features/alerts/sender';
import { scheduleCheckpoints } from '@/lib/server/features/audit/checkpoints';
import { keepOlderAmounts } from '@/lib/server/features/audit/freeze';
import { BATCH_INTERVAL_MS, workOnBatches } from '@/lib/server/features/batches/finish-batch';
import { settleFoundWrites } from '@/lib/server/features/cases/settle-found';
import { keepWakeup } from '@/lib/server/features/driving/due-runs';
import { dropKeptInvoke } from '@/lib/server/features/driving/kept-invoke';
import { shortenLeases, sweepLeases } from '@/lib/server/features/driving/lease';
import { wipeAfterErasures } from '@/lib/server/features/erasure/wipe-after-erasure';
import { startLookups } from '@/lib/server/features/providers/lookup-job';
import { scheduleRetention } from '@/lib/server/features/retention/apply-retention';
import { forgetAllRuns } from '@/lib/server/features/search/index-store';
import { createIndexer, INDEX_INTERVAL_MS } from '@/lib/server/features/search/indexer';
import { ADMIN_TOKEN_ACTOR, MACHINE_ACTOR } from '@/lib/server/ledger/actions/actors';
import { relayChanges } from '@/lib/server/ledger/change-relay';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { projectOfRun } from '@/lib/server/ledger/projects';
import { readDeclarations } from '@/lib/server/ledger/tools/declaration-file';
import { followDeclarations } from '@/lib/server/ledger/tools/declaration-sets';
import { openTools } from '@/lib/server/ledger/tools/registry';
import { followStoreClock } from '@/lib/server/platform/clock';
import type { Config } from '@/lib/server/platform/config';
import { UPKEEP_INTERVAL_MS, upkeep } from '@/lib/server/platform/db/embedded/upkeep';
import { openDatabase } from '@/lib/server/platform/db/open';
import type { Gate } from '@/lib/server/platform/http/env';
import { createJobs } from '@/lib/server/platform/jobs';
import { createLog } from '@/lib/server/platform/log';
import { startMasking } from '@/lib/server/visibility/known-secrets';
import { closeAbandonedBranches } from './features/cases/abandon-branches';
import { fillWrites } from './features/driving/fill-writes';
import { parkExpiredWrites, reviewStalledWrites } from './features/driving/open-write';
import { createLedger } from './ledger/ledger';

export interface Services extends Kernel, AccessNeeds {
  /** An admin token for commands on this machine. It dies with the process. */
  machineToken: string;
  projectOfRun: Gate['projectOfRun'];
  close(): Promise<void>;
}

export async function openServices(config: Config): Promise<Services> {
  const log = createLog(config.logLevel);
  const machineToken = newSecret();
  const declared = readDeclarations(config.tools);
  for (const { name } of declared.filter((tool) => tool.effect === 'read' && !tool.trust_completion)) {
    log.warn({ tool: name }, 'a read with trust_completion = false needs a person to close every call');
  }
  const database = await openDatabase(config);
  const jobs = createJobs(log);
  if (database.engine === 'embedded') jobs.every('database upkeep', UPKEEP_INTERVAL_MS, () => upkeep(database));
  const ledger = createLedger(database);
  await followStoreClock({ database, jobs, log }, () => shortenLeases({ config, database, ledger }));
  const draining = new AbortController();
  setMaxListeners(0, draining.signal);

  const services: Services = {
    config,
    log,
    sessions: await openSessions(database.db, config),
    tokens: createTokenCheck(database, jobs, [
      [machineToken, MACHINE_ACTOR],
      [config.adminToken, ADMIN_TOKEN_ACTOR],
    ]),
    machineToken,
    projectOfRun: (id) => projectOfRun(database, id),
    database,
    ledger,
    tools: await openTools(database, declared),
    jobs,
    draining,
    async close() {
      await jobs.stop();
      await ledger.flush().catch((error: unknown) => log.error({ error }, 'replay markers could not be saved'));
      await database.close();
    },
  };
  jobs.every('save replay markers', 50, ledger.flush);
  ledger.beforeCommit(keepWakeup);
  ledger.beforeCommit(dropKeptInvoke);
  if (database.engine === 'postgres') await relayChanges(services);
  await startMasking(services, forgetAllRuns);
  if (database.engine === 'postgres') await followDeclarations(services);
  startAlerts(services);
  startLookups(services);
  jobs.every('settle found writes', 250, () => settleFoundWrites(services));
  const applyDeclarations = async (): Promise<void> => {
    await fillWrites(services);
    await reviewStalledWrites(services);
  };
  await applyDeclarations();
  services.tools.onChange(applyDeclarations);
  jobs.every('sweep leases', 250, () => sweepLeases(services));
  jobs.every('park expired writes', 500, () => parkExpiredWrites(services));
  jobs.every('close abandoned branches', 1000, () => closeAbandonedBranches(services));
  await keepOlderAmounts(services);
  scheduleCheckpoints(services);
  jobs.every('index for search', INDEX_INTERVAL_MS, createIndexer(services));
  jobs.every('finish batches', BATCH_INTERVAL_MS, () => workOnBatches(services));
  scheduleRetention(services);
  wipeAfterErasures(services);
  return services;
}
