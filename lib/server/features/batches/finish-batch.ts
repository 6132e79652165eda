/**
 * Finishes many threads, each in its own commit together with its row of the batch and its audit row. So a restart, or a
 * second server, goes on where the last one stopped, and a thread that has stirred since the preview is left alone.
 */

import { randomUUID } from 'node:crypto';
import { and, eq, lt, type SQL } from 'drizzle-orm';
import type { RunFilter } from '@/lib/api/runs/runs';
import { narrowed } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { type BatchOutcome, batchOutcome } from '@/lib/domain/batches/batch';
import { saidAt } from '@/lib/domain/cases/statements';
import { Refusal } from '@/lib/domain/refusal';
import { finish } from '@/lib/server/features/cases/close-run';
import { routeOf } from '@/lib/server/features/cases/decision';
import { FIRST, matchingRuns } from '@/lib/server/features/search/matching-runs';
import { pageOfMatches } from '@/lib/server/features/search/run-page';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database, Db, Transaction } from '@/lib/server/platform/db/database';
import type { Reader } from '@/lib/server/visibility/shown-events';
import { noSuchBatch, seenBatch } from './batch-views';
import { batches, batchRuns } from './tables';

export const BATCH_INTERVAL_MS = 250;
const MOST_RUNS = 10_000;
const PREVIEW_LIFETIME_MS = 86_400_000;
const ROWS_PER_STATEMENT = 250;
/** Of one turn of the job, which a shutdown waits for. */
const RUNS_PER_TURN = 200;

/** Freezes the runs that the list shows for this filter. Nothing is finished until the batch is confirmed. */
export async function previewBatch(reader: Reader, filter: RunFilter, written: string): Promise<string> {
  const { database, actor } = reader;
  const matches = await matchingRuns(reader, filter, FIRST, MOST_RUNS + 1);
  if (matches.length > MOST_RUNS)
    throw new Refusal(
      'bad_request',
      `A batch takes at most ${MOST_RUNS.toLocaleString('en-US')} runs. Narrow the filter.`,
    );
  const matchedAt = new Map(matches.map((match) => [match.id, match.lastAt]));
  const [id, at] = [randomUUID(), storeTime()];
  await database.db.delete(batches).where(and(eq(batches.status, 'preview'), lt(batches.at, at - PREVIEW_LIFETIME_MS)));
  const projects = narrowed(actor, filter.project);
  if (projects?.length === 0) throw new Refusal('forbidden', 'Name one of your projects.');
  await database.db.insert(batches).values({ id, at, filter: written, projects, status: 'preview', actor });
  for (let from = 0; from < matches.length; from += ROWS_PER_STATEMENT) {
    const { runs } = await pageOfMatches(reader, filter.q, matches.slice(from, from + ROWS_PER_STATEMENT));
    const rows = runs.map(({ id: runId, headHash, record, lastAt }, nth) => {
      const outcome = batchOutcome(record, storeTime());
      const woke = outcome === 'ready' && lastAt !== matchedAt.get(runId);
      const expected = { expectedHead: headHash, expectedAttempts: record.attempt?.number ?? 0 };
      return { batchId: id, position: from + nth, runId, ...expected, outcome: woke ? 'woke' : outcome };
    });
    if (rows.length > 0) await database.db.insert(batchRuns).values(rows);
  }
  return id;
}

const inBatch = (id: string, outcome: BatchOutcome): ReturnType<typeof and> =>
  and(eq(batchRuns.batchId, id), eq(batchRuns.outcome, outcome));

async function lockBatch(tx: Transaction, which: SQL | undefined): Promise<typeof batches.$inferSelect> {
  const [batch] = await tx.select().from(batches).where(which).for('update');
  if (!batch) throw noSuchBatch();
  return batch;
}

/** Sending the same confirmation again changes nothing. */
export function confirmBatch(
  { db }: Database,
  actor: Actor,
  id: string,
  { reason, count }: { reason: string; count: number },
): Promise<void> {
  return db.transaction(async (tx) => {
    const batch = await lockBatch(tx, seenBatch(actor, id));
    if (batch.status !== 'preview') {
      if (batch.actor.id === actor.id && batch.reason === reason) return;
      throw new Refusal('stale', `${batch.actor.name} has already confirmed this batch.`);
    }
    const ready = await tx.$count(batchRuns, inBatch(id, 'ready'));
    if (ready !== count)
      throw new Refusal('stale', `This batch would finish ${ready} threads, not ${count}, so nothing was done.`);
    const at = storeTime();
    await tx.update(batches).set({ status: 'running', actor, reason, at }).where(eq(batches.id, id));
    await recordAction(tx, actor, {
      action: 'batch.confirm',
      detail: { batch: id, reason, filter: batch.filter || undefined, count, said_at: saidAt(at) },
    });
  });
}

export function retryBatch({ db }: Database, actor: Actor, id: string): Promise<void> {
  return db.transaction(async (tx) => {
    if ((await lockBatch(tx, seenBatch(actor, id))).status !== 'done')
      throw new Refusal('wrong_state', 'This batch has not ended.');
    const { count } = await tx.update(batchRuns).set({ outcome: 'ready' }).where(inBatch(id, 'failed'));
    if (count === 0) return;
    await tx.update(batches).set({ status: 'running', actor }).where(eq(batches.id, id));
    await recordAction(tx, actor, { action: 'batch.retry', detail: { batch: id, count } });
  });
}

async function finishOne(
  { database, ledger, log }: Kernel,
  { id, actor, reason }: typeof batches.$inferSelect,
  { runId, position, expectedHead, expectedAttempts }: typeof batchRuns.$inferSelect,
): Promise<void> {
  const settle = (db: Db | Transaction, outcome: BatchOutcome): Promise<unknown> =>
    db
      .update(batchRuns)
      .set({ outcome })
      .where(and(inBatch(id, 'ready'), eq(batchRuns.position, position)));
  try {
    await ledger.transact(runId, async (run) => {
      const now = batchOutcome(run.record, run.now);
      const untouched =
        now === 'ready' && run.headHash === expectedHead && (run.record.attempt?.number ?? 0) === expectedAttempts;
      if (untouched)
        await finish(run, { actor, route: routeOf(actor), reason: reason ?? undefined }, undefined, { batch: id });
      // Last, because these rows would be written even if finishing were then refused.
      run.also((tx) => settle(tx, untouched ? 'finished' : now === 'closed' ? 'closed' : 'woke'));
    });
  } catch (error) {
    log.error({ error, batch: id, run: runId }, 'a thread of a batch could not be finished');
    await settle(database.db, 'failed');
  }
}

/** One turn of the job. */
export async function workOnBatches(services: Kernel): Promise<void> {
  const { db } = services.database;
  for (const batch of await db
    .select()
    .from(batches)
    .where(eq(batches.status, 'running'))
    .orderBy(batches.at)
    .limit(1)) {
    const ready = await db
      .select()
      .from(batchRuns)
      .where(inBatch(batch.id, 'ready'))
      .orderBy(batchRuns.position)
      .limit(RUNS_PER_TURN);
    for (const item of ready) await finishOne(services, batch, item);
    await db.transaction(async (tx) => {
      await lockBatch(tx, eq(batches.id, batch.id));
      if ((await tx.$count(batchRuns, inBatch(batch.id, 'ready'))) === 0)
        await tx.update(batches).set({ status: 'done' }).where(eq(batches.id, batch.id));
    });
  }
}
