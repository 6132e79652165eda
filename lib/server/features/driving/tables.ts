import { sql } from 'drizzle-orm';
import { doublePrecision, index, integer, pgTable, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import type { ReportKind, ReviewKind } from '@/lib/domain/cases/casework';

/** The runs that a worker could continue. A row is written in the commit that makes its run due, and goes when it is not. */
export const wakeups = pgTable(
  'wakeups',
  {
    runId: uuid('run_id').primaryKey(),
    /** The run to open, which replays its way down to this one. */
    rootId: uuid('root_id').notNull(),
    /** A digest of the root's kind and name, after its project unless that is `default`. */
    program: text('program').notNull(),
    since: doublePrecision('since').notNull(),
  },
  (table) => [index('wakeups_by_program').on(table.program, table.since)],
);

export const place = { runId: uuid('run_id').notNull(), seq: integer('seq').notNull() };
export const at = { at: doublePrecision('at').notNull() };

/** A result that an agent offered for a write and the log did not take. It is unverified, never a fact. */
export const reports = pgTable(
  'reports',
  {
    ...place,
    /** Of `output`, so that a retry adds nothing. */
    digest: text('digest').notNull(),
    ...at,
    kind: text('kind').$type<ReportKind>().notNull(),
    output: text('output').notNull(),
    /** The code of the refusal. */
    refusal: text('refusal'),
    /** The name of the agent's token. */
    sender: text('sender').notNull(),
  },
  (table) => [primaryKey({ columns: [table.runId, table.seq, table.digest] })],
);

/** A write that a person should look at, although no run waits for it. */
export const reviews = pgTable(
  'reviews',
  {
    ...place,
    kind: text('kind').$type<ReviewKind>().notNull(),
    ...at,
    closedAt: doublePrecision('closed_at'),
  },
  (table) => [
    primaryKey({ columns: [table.runId, table.seq, table.kind] }),
    index('open_reviews').on(table.at).where(sql`${table.closedAt} is null`),
  ],
);

/** What a thread's unanswered invoke was given, as the SDK wrote it. */
export const keptInvokes = pgTable('kept_invokes', {
  runId: uuid('run_id').primaryKey(),
  given: text('given').notNull(),
});
