import { integer, pgTable, text } from 'drizzle-orm/pg-core';

/** The amounts of each frozen population, as they were when it was frozen. The action log holds each row's hash. */
export const frozenAmounts = pgTable('frozen_amounts', {
  /** The position of the action that froze it. */
  population: integer('population').primaryKey(),
  /** JSON: a salt, and each write's amount by its place. It holds nothing else of a run, so erasure leaves it. */
  amounts: text('amounts').notNull(),
});
