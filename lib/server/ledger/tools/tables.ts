import { doublePrecision, integer, pgTable, text } from 'drizzle-orm/pg-core';

/** Each set of declarations that a server has started with. The one with the highest number binds every server. */
export const declarationSets = pgTable('declaration_sets', {
  /** From 1. */
  number: integer('number').primaryKey(),
  /** A JSON object from each tool's name to its version in `tool_versions`. */
  versions: text('versions').notNull(),
  loadedAt: doublePrecision('loaded_at').notNull(),
});

/** The masked names that every log has been read for. Their values in later events are found as those are appended. */
export const maskedNames = pgTable('masked_names', {
  name: text('name').primaryKey(),
});
