import { doublePrecision, index, pgTable, text, uuid } from 'drizzle-orm/pg-core';

/** The runs that a worker could continue. A row is written in the commit that makes its run due, and goes when it is not. */
export const wakeups = pgTable(
  'wakeups',
  {
    runId: uuid('run_id').primaryKey(),
    /** The run to open, which replays its way down to this one. */
    rootId: uuid('root_id').notNull(),
    /** A digest of the root's kind and name. */
    program: text('program').notNull(),
    since: doublePrecision('since').notNull(),
  },
  (table) => [index('wakeups_by_program').on(table.program, table.since)],
);
