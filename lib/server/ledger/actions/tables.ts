import { sql } from 'drizzle-orm';
import { doublePrecision, index, integer, pgTable, text, uuid } from 'drizzle-orm/pg-core';

/** What people and tokens did. Append-only, on its own hash chain. Only `recordAction` writes it. */
export const actions = pgTable(
  'actions',
  {
    /** From 1, with no gaps. */
    position: integer('position').primaryKey(),
    /** The canonical JSON that `hash` covers. The columns below repeat parts of it, for filtering. */
    entry: text('entry').notNull(),
    hash: text('hash').notNull(),
    /** What a person wrote, as JSON. The entry holds its hash, and erasure removes it. */
    words: text('words'),
    at: doublePrecision('at').notNull(),
    action: text('action').notNull(),
    actorId: text('actor_id').notNull(),
    runId: uuid('run_id'),
    seq: integer('seq'),
  },
  (table) => [
    index('actions_by_run').on(table.runId, table.seq),
    index('actions_by_kind').on(table.action, table.at),
    index('loose_words').on(table.position).where(sql`${table.runId} is null and ${table.words} is not null`),
  ],
);

/** Runs that were found broken, until a verification finds them sound again. */
export const brokenRuns = pgTable('broken_runs', {
  runId: uuid('run_id').primaryKey(),
  seq: integer('seq').notNull(),
  problem: text('problem').notNull(),
  at: doublePrecision('at').notNull(),
});
