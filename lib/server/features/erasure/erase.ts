/**
 * Decides what an erasure takes. A workflow and its branches hold each other's inputs and results, so a family is erased
 * whole. A broken run is refused, or erasing would be a way to hide that.
 */
import type { ErasurePlan, ErasureReport } from '@/lib/api/erasure/routes';
import type { Progress } from '@/lib/api/vocabulary';
import type { Actor } from '@/lib/domain/access/roles';
import { isRefusal, Refusal } from '@/lib/domain/refusal';
import { namesOf } from '@/lib/server/features/search/run-page';
import { familyMembers } from '@/lib/server/ledger/family';
import { requireIntact } from '@/lib/server/ledger/integrity/intact';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Database } from '@/lib/server/platform/db/database';
import { looseTextMask, type Reader } from '@/lib/server/visibility/payloads';
import { existingRun } from '@/lib/server/visibility/shown-events';
import { eraseRun } from './erase-run';
import { eraseLooseTexts, looseTextsAbout } from './loose-texts';
import { type Relative, relativesOf } from './relatives';

const LISTED = 5;

/** An erasure's reason is kept for good, and so holds nothing that is masked. */
export const lastingReason = async (kernel: Kernel, reason: string): Promise<string> =>
  (await looseTextMask(kernel))(reason);

/**
 * Gives how many runs that was. Nothing is erased unless all can be. The run that was asked for goes no sooner than its
 * branches and copies, so that after a crash it is still there to be erased, which finishes the work.
 */
export async function eraseTogether(
  kernel: Kernel,
  actor: Actor,
  runId: string,
  runs: readonly Relative[],
  reason: string,
): Promise<number> {
  const { database } = kernel;
  const open = runs.findLast(({ state }) => state !== 'closed');
  if (open) {
    const relation = open.holdsCopy ? 'holds a copy of part of it' : 'is in the same workflow';
    const which = open.id === runId ? 'it' : `run ${open.id}, which ${relation},`;
    throw new Refusal('wrong_state', `Only a closed run can be erased. Finish or abandon ${which} first.`);
  }
  const ids = runs.map(({ id }) => id);
  for (const id of ids) await requireIntact(database, id);
  const why = await lastingReason(kernel, reason);
  await eraseLooseTexts(database, actor, await looseTextsAbout(database, ids), why);
  for (const id of ids) await eraseRun(kernel, actor, id, why);
  return ids.length;
}

/** For a request to forget what a run holds. */
export async function eraseWithCopies(kernel: Kernel, actor: Actor, runId: string, reason: string): Promise<number> {
  await existingRun(kernel, runId);
  return eraseTogether(kernel, actor, runId, await relativesOf(kernel.database, runId), reason);
}

export async function planErasure(reader: Reader, runId: string): Promise<ErasurePlan> {
  await existingRun(reader, runId);
  const runs = (await relativesOf(reader.database, runId)).reverse();
  const copies = runs.filter(({ holdsCopy }) => holdsCopy);
  async function named(some: Relative[]): Promise<ErasurePlan['open']> {
    const names = await namesOf(
      reader,
      some.slice(0, LISTED).map(({ id }) => id),
    );
    return Array.from(names, ([id, name]) => ({ id, name }));
  }
  return {
    family: runs.length - copies.length,
    copies: copies.length,
    someCopies: await named(copies),
    open: await named(runs.filter(({ state }) => state !== 'closed')),
  };
}

/** For erasure by age. A run that holds a copy stays until it is as old. */
export async function eraseFamily(kernel: Kernel, actor: Actor, runId: string, reason: string): Promise<number> {
  const left = (await familyMembers(kernel.database, runId)).filter(({ erased }) => !erased);
  return eraseTogether(kernel, actor, runId, left, reason);
}

/** Calls `erase` for each run, and reports those that it refuses. `erase` gives how many runs it erased. */
export async function eraseEach(
  runIds: readonly string[],
  erase: (runId: string) => Promise<number>,
  onProgress: (progress: Progress) => void,
): Promise<ErasureReport> {
  const report: ErasureReport = { erased: 0, refused: [] };
  for (const [at, runId] of runIds.entries()) {
    try {
      report.erased += await erase(runId);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      report.refused.push({ runId, problem: error.message });
    }
    onProgress({ done: at + 1, total: runIds.length });
  }
  return report;
}

/** The families whose runs had all closed by `$1`: one of those runs, and how many are left to erase. */
const ERASABLE = `
  select min(id::text) as id, count(*) filter (where not erased)::int as runs from runs
  where length > 0 and ($2::text[] is null or project = any($2))
  group by coalesce(root_id, runs.id)
  having bool_and(state = 'closed' and last_at < $1) and not bool_and(erased)`;

export async function countErasable({ query }: Database, { projects }: Actor, before: number): Promise<number> {
  const total = `select coalesce(sum(runs), 0)::int from (${ERASABLE}) as family`;
  const [[count] = [0]] = await query<[number]>(total, [before, projects ?? null]);
  return count;
}

/** Each run in its own commit, so it can be stopped and run again. */
export async function eraseClosedBefore(
  kernel: Kernel,
  actor: Actor,
  { before, reason }: { before: number; reason: string },
  onProgress: (progress: Progress) => void,
): Promise<ErasureReport> {
  const families = await kernel.database.query<[string]>(ERASABLE, [before, actor.projects ?? null]);
  return eraseEach(
    families.map(([id]) => id),
    (id) => eraseFamily(kernel, actor, id, reason),
    onProgress,
  );
}
