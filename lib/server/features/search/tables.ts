/** The search index. Only `lib/server/search` writes it, never a commit, and all of it can be rebuilt from the logs. */
import { sql } from 'drizzle-orm';
import {
  boolean,
  doublePrecision,
  index,
  integer,
  pgTable,
  primaryKey,
  smallint,
  text,
  uuid,
} from 'drizzle-orm/pg-core';

/** One row. Every change to the index raises `version`, and one that was based on an older version is dropped. */
export const searchCursor = pgTable('search_cursor', {
  version: doublePrecision('version').notNull(),
  /** Runs whose last activity is before this slot have been indexed. */
  slot: doublePrecision('slot').notNull(),
});

export const searchRuns = pgTable(
  'search_runs',
  {
    runId: uuid('run_id').primaryKey(),
    /** Events indexed. */
    length: integer('length').notNull().default(0),
    /** Index it next, however old it is. */
    queued: boolean('queued').notNull().default(false),
    /** Folded. */
    name: text('name'),
    /** `RunFacets` as JSON. */
    facets: text('facets'),
    /** `RunSummary` as JSON, after `length` events. */
    summary: text('summary'),
  },
  (table) => [
    index('search_runs_by_name').on(table.name.op('text_pattern_ops')),
    index('search_runs_queued').on(table.runId).where(sql`${table.queued}`),
  ],
);

/** The terms of a stretch of a log. They are 31-bit codes, so a row is small and holds no text. */
export const searchChunks = pgTable(
  'search_chunks',
  {
    runId: uuid('run_id').notNull(),
    part: integer('part').notNull(),
    /** An event with very many terms runs over several parts. */
    firstSeq: integer('first_seq').notNull(),
    lastSeq: integer('last_seq').notNull(),
    terms: integer('terms').array().notNull(),
    /** For each term, how far after `firstSeq` it first appears. */
    offsets: smallint('offsets').array().notNull(),
    /** `RunSummary` as JSON, before `firstSeq`. Null at the start of a log. */
    before: text('before'),
  },
  (table) => [
    primaryKey({ columns: [table.runId, table.part] }),
    // The statement that fills the pending list also merges it, so its size bounds that statement's time.
    index('search_chunks_by_term').using('gin', table.terms).with({ gin_pending_list_limit: 128 }),
  ],
);
