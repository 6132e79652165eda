/**
 * Applies each project's policy, on one server at a time. Each run is judged again just before it is changed, and is
 * changed in a commit of its own, so a server that stops loses nothing.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import type { RetentionPreview } from '@/lib/api/retention/retention';
import type { Actor } from '@/lib/domain/access/roles';
import { isRefusal } from '@/lib/domain/refusal';
import { idleVerdict, type Periods } from '@/lib/domain/retention/retention';
import { ownSession, UNHURRIED } from '@/lib/server/features/backup/own-session';
import { finish } from '@/lib/server/features/cases/close-run';
import { eraseFamily } from '@/lib/server/features/erasure/erase';
import { MACHINE_ACTOR } from '@/lib/server/ledger/actions/actors';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Database } from '@/lib/server/platform/db/database';
import { ADVISORY_LOCKS } from '@/lib/server/platform/db/locks';
import { heldBack, type OldRun, oldRuns, outerRunsInNeed } from './old-runs';
import { policyOf, readPolicies } from './policies';

const RETENTION_ACTOR: Actor = { ...MACHINE_ACTOR, id: 'retention', name: 'Retention policy' };

const LOOK_EVERY_MS = 60_000;
const LOCK_RETRY_MS = 250;
const SWEEP_EVERY_MS = 3_600_000;

const dayWords = (days: number | null): string => (days === 1 ? 'a day' : `${days} days`);

export async function previewRetention(
  database: Database,
  project: string,
  periods: Periods,
): Promise<RetentionPreview> {
  const preview = { finish: 0, erase: 0, kept: 0 };
  for await (const page of oldRuns(database, project, periods))
    for (const { step, runs, kept } of page) preview[kept ? 'kept' : step] += runs;
  return preview;
}

async function applyTo(
  services: Kernel,
  periods: Periods,
  { id, step, before }: OldRun,
  outer: string[],
): Promise<void> {
  const isHeld = async (): Promise<boolean> => (await heldBack(services.database, [id], outer)).has(id);
  if (step === 'erase') {
    const why = `Closed for more than ${dayWords(periods.eraseClosedDays)}`;
    if (!(await isHeld())) await eraseFamily(services, RETENTION_ACTOR, id, why);
    return;
  }
  const reason = `Idle for more than ${dayWords(periods.finishIdleDays)}`;
  await services.ledger.transact(id, async (run) => {
    if (idleVerdict(run.record, run.before.lastAt, before, run.now) !== 'due' || (await isHeld())) return;
    await finish(run, { actor: RETENTION_ACTOR, route: 'retention', reason });
  });
}

/** It ends early if the policy changes, and then gives false. */
async function sweepProject(services: Kernel, project: string): Promise<boolean> {
  const { database, jobs, log } = services;
  const policy = await policyOf(database, project);
  for await (const page of oldRuns(database, project, policy)) {
    const due = page.filter(({ kept }) => !kept);
    const outer = due.length > 0 ? await outerRunsInNeed(database) : [];
    for (const run of due) {
      if (jobs.stopping.aborted || (await policyOf(database, project)).changed?.at !== policy.changed?.at) return false;
      await applyTo(services, policy, run, outer).catch((error: unknown) => {
        // The run has turned out to be broken, or has changed since it was listed.
        if (!isRefusal(error)) log.error({ error, run: run.id }, 'retention could not be applied to a run');
      });
    }
  }
  return true;
}

/** Goes round again until every project has been swept under the policy that it has at the end. */
async function sweep(services: Kernel): Promise<void> {
  const swept = new Map<string, number | undefined>();
  while (!services.jobs.stopping.aborted) {
    const policies = [...(await readPolicies(services.database)).values()];
    const next = policies.find(({ project, changed }) => swept.get(project) !== changed?.at);
    if (!next) return;
    if (await sweepProject(services, next.project)) swept.set(next.project, next.changed?.at);
  }
}

/** A run that one server erases would look tampered with to another that is checking it. The lock ends with its transaction. */
async function sweepAlone(services: Kernel): Promise<void> {
  const { config, database, jobs } = services;
  if ((await readPolicies(database)).size === 0) return;
  if (!config.databaseUrl) return sweep(services);
  const { client, close } = await ownSession(config.databaseUrl);
  try {
    await client.unsafe(`begin isolation level read committed; ${UNHURRIED}`);
    while (!jobs.stopping.aborted) {
      const [lock] = await client.unsafe(`select pg_try_advisory_xact_lock(${ADVISORY_LOCKS.retention}) as taken`);
      if (lock?.taken) return await sweep(services);
      await sleep(LOCK_RETRY_MS);
    }
  } finally {
    await close();
  }
}

export const startSweep = (services: Kernel): void =>
  services.jobs.start('apply retention', () => sweepAlone(services));

/** A minute after the start, and then each hour. */
export function scheduleRetention(services: Kernel): void {
  let last = Number.NEGATIVE_INFINITY;
  services.jobs.every('schedule retention', LOOK_EVERY_MS, async () => {
    if (performance.now() - last < SWEEP_EVERY_MS) return;
    last = performance.now();
    startSweep(services);
  });
}
