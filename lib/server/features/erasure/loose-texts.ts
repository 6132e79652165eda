/** What people wrote about no one run: the reason and filter of a batch, and the filter of an export. Either may name a customer. */

import { and, eq, inArray, isNotNull, isNull, sql } from 'drizzle-orm';
import type { Actor } from '@/lib/domain/access/roles';
import { ERASED } from '@/lib/domain/log/event-content';
import { couldBeAnyones } from '@/lib/domain/visibility/secret-set';
import { findSpelled, spelled } from '@/lib/domain/visibility/spelling';
import { batches, batchRuns } from '@/lib/server/features/batches/tables';
import { actionsSeen, readEntry } from '@/lib/server/ledger/actions/read-actions';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import { actions } from '@/lib/server/ledger/actions/tables';
import { withinProjectsOf } from '@/lib/server/ledger/projects';
import { logPages } from '@/lib/server/ledger/read-log';
import { readRun } from '@/lib/server/ledger/run-row';
import type { Database, Transaction } from '@/lib/server/platform/db/database';

export interface LooseText {
  /** An action's position and name, or else a batch. */
  position?: number;
  action?: string;
  batch?: string;
  text: string;
  /** The spelling of what its filter looked for. */
  sought: string[];
}

const ERASED_FILTER = `?${new URLSearchParams({ q: ERASED })}`;

function soughtBy(filter = ''): string[] {
  const query = new URLSearchParams(filter);
  const values = [query.get('q'), query.get('label')?.replace(/^[^=]*=/, '')];
  return values.flatMap((value) => (value && value !== ERASED && spelled(value)) || []);
}

/** With `actor`, only those that it may read. */
export async function readLooseTexts(database: Database, actor?: Actor): Promise<LooseText[]> {
  const { db } = database;
  const logged = await db
    .select()
    .from(actions)
    .where(and(isNull(actions.runId), isNotNull(actions.words)));
  const ofActions = (actor ? await actionsSeen({ database, actor }, logged) : logged).flatMap(
    ({ position, words, action }) => {
      const { salt, ...written } = JSON.parse(words as string);
      // A batch's own row stands for its actions.
      if (action.startsWith('batch.')) return [];
      return { position, action, text: Object.values(written).join('\n'), sought: soughtBy(written.filter) };
    },
  );
  const ofBatches = (
    await db
      .select()
      .from(batches)
      .where(actor && withinProjectsOf(actor, batches.projects))
  ).flatMap(({ id, filter, reason }) => {
    const sought = soughtBy(filter);
    const hasWords = sought.length > 0 || (reason && reason !== ERASED);
    return hasWords ? { batch: id, text: `${filter}\n${reason ?? ''}`, sought } : [];
  });
  return [...ofActions, ...ofBatches];
}

/** Those of a batch that had one of these runs, that hold a run's name or secret, or that looked for what a run holds. */
export async function looseTextsAbout(database: Database, runIds: readonly string[]): Promise<LooseText[]> {
  const texts = await readLooseTexts(database);
  if (texts.length === 0) return [];
  const inBatches = await database.query<[string]>('select batch_id from batch_runs where run_id = any($1::uuid[])', [
    runIds,
  ]);
  const about = new Set(texts.filter(({ batch }) => inBatches.some(([id]) => id === batch)));
  for (const runId of runIds) {
    const { head, record } = await readRun(database, runId);
    const secrets = await database.query<[string]>('select value from run_secrets where run_id = $1', [runId]);
    const own = [head?.name ?? '', ...secrets.map(([value]) => JSON.parse(value))].filter(
      (value) => !couldBeAnyones(value),
    );
    for (const loose of texts) if (findSpelled(loose.text, own.map(spelled))) about.add(loose);

    const searches = texts.filter((loose) => loose.sought.length > 0 && !about.has(loose));
    for await (const page of logPages(database, runId, 0, searches.length > 0 ? record.summary.fold.nextSeq : 0)) {
      const held = spelled(page.map(([envelope]) => envelope).join());
      for (const loose of searches) if (loose.sought.some((value) => held.includes(value))) about.add(loose);
    }
  }
  return [...about];
}

/** Gives the positions of the actions that repeat its reason: its confirmation, and the finish of each of its runs. */
async function eraseBatchTexts(tx: Transaction, id: string, hasSearch: boolean): Promise<number[]> {
  const [batch] = await tx.select().from(batches).where(eq(batches.id, id)).for('update');
  const reason = batch?.reason && ERASED;
  await tx
    .update(batches)
    .set({ reason, filter: hasSearch ? ERASED_FILTER : batch?.filter })
    .where(eq(batches.id, id));
  const itsRuns = tx.select({ id: batchRuns.runId }).from(batchRuns).where(eq(batchRuns.batchId, id));
  const kinds = [
    eq(actions.action, 'batch.confirm'),
    and(eq(actions.action, 'run.finish'), inArray(actions.runId, itsRuns)),
  ];
  const positions: number[] = [];
  for (const kind of kinds) {
    for (const row of await tx
      .select()
      .from(actions)
      .where(and(kind, isNotNull(actions.words))))
      if (readEntry<{ batch?: string }>(row)?.detail.batch === id) positions.push(row.position);
  }
  return positions;
}

export async function eraseLooseTexts(
  { db }: Database,
  actor: Actor,
  texts: readonly LooseText[],
  why: string,
): Promise<void> {
  if (texts.length === 0) return;
  await db.transaction(async (tx) => {
    let positions = texts.flatMap(({ position }) => position ?? []);
    for (const { batch, sought } of texts)
      if (batch) positions = positions.concat(await eraseBatchTexts(tx, batch, sought.length > 0));
    const ofBatches = texts.filter(({ batch }) => batch).length;
    // First, because the append-only trigger gives way only in the transaction that records an erasure.
    await recordAction(tx, actor, {
      action: 'words.erase',
      detail: { why, positions, ...(ofBatches > 0 && { batches: ofBatches }) },
    });
    await tx
      .update(actions)
      .set({ words: null })
      .where(sql`position = any(${`{${positions}}`}::int[])`);
  });
}
