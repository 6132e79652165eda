import { sql } from 'drizzle-orm';
import { boolean, doublePrecision, index, integer, pgTable, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import type { LookupFinding } from '@/lib/domain/providers/findings';

const place = { runId: uuid('run_id').notNull(), seq: integer('seq').notNull() };

/** One row for each write that the provider is asked about. */
export const lookups = pgTable(
  'lookups',
  {
    ...place,
    tool: text('tool').notNull(),
    project: text('project').notNull(),
    /** When the write was last seen on its way. "No record" counts only from a while after this. */
    since: doublePrecision('since').notNull(),
    /** When to ask next. Null if there is no more to ask. */
    nextAt: doublePrecision('next_at'),
    /** Rises with each asking, and with whatever outdates one. An answer to an earlier round is dropped. */
    round: integer('round').notNull().default(0),
    /** Askings since it was last asked afresh, for the pause before the next. */
    tries: integer('tries').notNull().default(0),
    /** The answer that stands, and its finding. */
    answerId: uuid('answer_id'),
    finding: text('finding').$type<LookupFinding>(),
    /** It was found, and nothing has yet tried to settle it by that. */
    toSettle: boolean('to_settle').notNull().default(false),
  },
  (table) => [
    primaryKey({ columns: [table.runId, table.seq] }),
    index('due_lookups').on(table.tool, table.nextAt).where(sql`${table.nextAt} is not null`),
    index('lookups_to_settle').on(table.runId).where(sql`${table.toSettle}`),
  ],
);

/** Each answer that differed from the one before. `output` and `records` are payloads, as JSON text. */
export const providerAnswers = pgTable(
  'provider_answers',
  {
    id: uuid('id').primaryKey(),
    ...place,
    /** When it was last given. */
    at: doublePrecision('at').notNull(),
    finding: text('finding').$type<LookupFinding>().notNull(),
    why: text('why').notNull(),
    output: text('output'),
    records: text('records'),
    /** `refOf` the output's provider id. */
    ref: text('ref'),
  },
  (table) => [
    index('answers_by_write').on(table.runId, table.seq),
    index('answers_by_ref').on(table.ref).where(sql`${table.ref} is not null`),
  ],
);
