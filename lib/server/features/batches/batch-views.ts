/** Batches, with how many of their runs have each outcome, and those runs. */

import { and, count, desc, eq, gte, ne, type SQL } from 'drizzle-orm';
import type { Batch, BatchRunList } from '@/lib/api/batches/batches';
import type { Actor } from '@/lib/domain/access/roles';
import type { BatchOutcome } from '@/lib/domain/batches/batch';
import { Refusal } from '@/lib/domain/refusal';
import { runItems } from '@/lib/server/features/runs/run-list';
import { readRuns } from '@/lib/server/features/search/run-page';
import { withinProjectsOf } from '@/lib/server/ledger/projects';
import { looseTextMask } from '@/lib/server/visibility/payloads';
import type { Reader } from '@/lib/server/visibility/shown-events';
import { batches, batchRuns } from './tables';

const RUNS_PER_PAGE = 50;
const BATCHES_LISTED = 20;

export const noSuchBatch = (): Refusal =>
  new Refusal('not_found', 'There is no such batch. A preview is kept for a day.');

export const seenBatch = (actor: Actor, id: string): SQL | undefined =>
  and(eq(batches.id, id), withinProjectsOf(actor, batches.projects));

async function withCounts(
  reader: Reader,
  { actor, filter, reason, projects, ...batch }: typeof batches.$inferSelect,
): Promise<Batch> {
  const mask = await looseTextMask(reader);
  const counts = await reader.database.db
    .select({ outcome: batchRuns.outcome, runs: count() })
    .from(batchRuns)
    .where(eq(batchRuns.batchId, batch.id))
    .groupBy(batchRuns.outcome);
  return {
    ...batch,
    filter: mask(filter),
    reason: reason && mask(reason),
    by: actor.name,
    counts: Object.fromEntries(counts.map(({ outcome, runs }) => [outcome, runs])),
  };
}

export async function readBatch(reader: Reader, id: string): Promise<Batch> {
  const [batch] = await reader.database.db.select().from(batches).where(seenBatch(reader.actor, id));
  if (!batch) throw noSuchBatch();
  return withCounts(reader, batch);
}

/** The latest that were confirmed. */
export async function listBatches(reader: Reader): Promise<Batch[]> {
  const latest = await reader.database.db
    .select()
    .from(batches)
    .where(and(ne(batches.status, 'preview'), withinProjectsOf(reader.actor, batches.projects)))
    .orderBy(desc(batches.at))
    .limit(BATCHES_LISTED);
  const listed: Batch[] = [];
  for (const batch of latest) listed.push(await withCounts(reader, batch));
  return listed;
}

export async function listBatchRuns(
  reader: Reader,
  id: string,
  { outcome, from }: { outcome: BatchOutcome; from: number },
): Promise<BatchRunList> {
  const rows = await reader.database.db
    .select({ runId: batchRuns.runId, position: batchRuns.position })
    .from(batchRuns)
    .innerJoin(batches, eq(batches.id, batchRuns.batchId))
    .where(and(seenBatch(reader.actor, id), eq(batchRuns.outcome, outcome), gte(batchRuns.position, from)))
    .orderBy(batchRuns.position)
    .limit(RUNS_PER_PAGE + 1);
  const runs = await readRuns(
    reader.database,
    rows.slice(0, RUNS_PER_PAGE).map(({ runId }) => runId),
  );
  return { runs: await runItems(reader, runs), next: rows[RUNS_PER_PAGE]?.position };
}
