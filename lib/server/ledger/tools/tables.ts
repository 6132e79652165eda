import { doublePrecision, integer, pgTable, text } from 'drizzle-orm/pg-core';

/** Each set of declarations that a server has started with. The one with the highest number binds every server. */
export const declarationSets = pgTable('declaration_sets', {
  /** From 1. */
  number: integer('number').primaryKey(),
  /** A JSON object from each tool's name to its version in `tool_versions`. */
  versions: text('versions').notNull(),
  loadedAt: doublePrecision('loaded_at').notNull(),
});

/** The masked names that some payload has held. One that is missing here may be misspelt. */
export const maskedNamesHeld = pgTable('masked_names_held', {
  name: text('name').primaryKey(),
});
