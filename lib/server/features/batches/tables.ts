/** Batches that finish threads. A batch's runs and their heads are frozen when it is previewed. */
import { sql } from 'drizzle-orm';
import { doublePrecision, index, integer, json, pgTable, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import type { Actor } from '@/lib/domain/access/roles';
import type { BatchOutcome } from '@/lib/domain/batches/batch';

export const batches = pgTable(
  'batches',
  {
    id: uuid('id').primaryKey(),
    at: doublePrecision('at').notNull(),
    /** The run list's query string. */
    filter: text('filter').notNull(),
    /** The projects that it was previewed in, or null for all. Only someone who sees each of them sees the batch. */
    projects: text('projects').array(),
    status: text('status').$type<'preview' | 'running' | 'done'>().notNull(),
    /** Who previewed it, and once it is confirmed, who did that. */
    actor: json('actor').$type<Actor>().notNull(),
    reason: text('reason'),
  },
  (table) => [index('running_batches').on(table.at).where(sql`${table.status} = 'running'`)],
);

export const batchRuns = pgTable(
  'batch_runs',
  {
    batchId: uuid('batch_id')
      .notNull()
      .references(() => batches.id, { onDelete: 'cascade' }),
    /** Its place in the list, from 0. */
    position: integer('position').notNull(),
    runId: uuid('run_id').notNull(),
    expectedHead: text('expected_head').notNull(),
    /** A replay appends nothing, so only this shows that it woke. */
    expectedAttempts: integer('expected_attempts').notNull(),
    outcome: text('outcome').$type<BatchOutcome>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.batchId, table.position] }), index('batches_by_run').on(table.runId)],
);
