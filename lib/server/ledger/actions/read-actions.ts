/** Reading the action log. Whatever is shown of an action comes from the text that its hash covers. */

import { and, asc, desc, gt, lt, type SQL } from 'drizzle-orm';
import { seesAll } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { runsSeen } from '@/lib/server/ledger/projects';
import type { Database, Db, Transaction } from '@/lib/server/platform/db/database';
import { actions } from './tables';

export type ActionRow = typeof actions.$inferSelect;

export interface Entry<Detail = Record<string, unknown>> {
  position: number;
  at: string;
  actor: Actor;
  action: string;
  run_id?: string;
  seq?: number;
  detail: Detail;
  words_sha256?: string;
}

/** The entry with its words back in `detail`. Undefined for one that was damaged, which verification reports. */
export function readEntry<Detail = Record<string, unknown>>({
  entry,
  words,
}: Pick<ActionRow, 'entry' | 'words'>): Entry<Detail> | undefined {
  const read = unlessThrown<Entry<Detail> | null>(() => JSON.parse(entry)) ?? undefined;
  const { salt, ...written } = unlessThrown<Record<string, string>>(() => JSON.parse(words ?? '{}')) ?? {};
  return read?.actor && { ...read, detail: { ...read.detail, ...written } };
}

const ROWS_PER_READ = 500;

/** The rows that `where` selects, a page at a time. Appends get their turn between pages. */
export async function* actionPages(
  db: Db,
  where?: SQL,
  order: 'oldest' | 'newest' = 'oldest',
): AsyncGenerator<ActionRow[]> {
  const [beyond, sorted] = order === 'oldest' ? [gt, asc] : [lt, desc];
  for (let last: ActionRow | undefined; ; ) {
    const page = await db
      .select()
      .from(actions)
      .where(and(where, last && beyond(actions.position, last.position)))
      .orderBy(sorted(actions.position))
      .limit(ROWS_PER_READ);
    if (page.length > 0) yield page;
    if (page.length < ROWS_PER_READ) return;
    last = page.at(-1);
  }
}

/** An action on a run is that run's project's. Any other is of all the projects that its actor saw at the time. */
export async function actionsSeen(
  { database, actor }: { database: Database; actor: Actor },
  rows: ActionRow[],
): Promise<ActionRow[]> {
  if (!actor.projects) return rows;
  const seen = await runsSeen(
    database,
    actor,
    rows.flatMap(({ runId }) => runId ?? []),
  );
  return rows.filter((row) => (row.runId ? seen.has(row.runId) : seesAll(actor, readEntry(row)?.actor.projects)));
}

export async function latestAction<Detail>(
  db: Db | Transaction,
  where: SQL | undefined,
): Promise<Entry<Detail> | undefined> {
  const [row] = await db.select().from(actions).where(where).orderBy(desc(actions.position)).limit(1);
  return row && readEntry<Detail>(row);
}
