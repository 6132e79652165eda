/** What reconciliations found. The file is not kept. Its name and people's explanations are only in the action log. */
import { sql } from 'drizzle-orm';
import {
  doublePrecision,
  index,
  integer,
  numeric,
  pgTable,
  primaryKey,
  text,
  uniqueIndex,
  uuid,
} from 'drizzle-orm/pg-core';

export const statements = pgTable(
  'statements',
  {
    id: uuid('id').primaryKey(),
    tool: text('tool').notNull(),
    /** Whose writes it was compared with. Null is every project. */
    projects: text('projects').array(),
    /** Of the file, the tool, the projects, the period and the results. */
    digest: text('digest').notNull(),
    /** A digest of its header, by which `reading` is found again. */
    header: text('header').notNull(),
    /** `Reading` as JSON. */
    reading: text('reading').notNull(),
    startedAt: doublePrecision('started_at').notNull(),
    /** The action that holds its hash and totals. Until it has one, it is still being stored and nothing shows it. */
    action: integer('action'),
  },
  (table) => [
    uniqueIndex('statements_by_digest').on(table.digest).where(sql`${table.action} is not null`),
    index('statements_by_action').on(table.action),
    index('statements_by_header').on(table.header),
  ],
);

/** Matches, many to a row. A match agrees with its write, so it needs no text of the statement's. */
export const statementMatches = pgTable(
  'statement_matches',
  {
    statement: uuid('statement').notNull(),
    part: integer('part').notNull(),
    rows: integer('rows').array().notNull(),
    runIds: uuid('run_ids').array().notNull(),
    seqs: integer('seqs').array().notNull(),
  },
  (table) => [primaryKey({ columns: [table.statement, table.part] })],
);

export const statementExceptions = pgTable(
  'statement_exceptions',
  {
    statement: uuid('statement').notNull(),
    position: integer('position').notNull(),
    /** A digest that is the same whichever statement finds it, so that it is reviewed once. */
    finding: text('finding').notNull(),
    result: text('result').notNull(),
    /** The payment's, or else the write's. */
    amount: numeric('amount'),
    currency: text('currency'),
    /** The write that it is about, or that is suggested for it. */
    runId: uuid('run_id'),
    seq: integer('seq'),
    /** `Facts` as JSON, with no text of the statement's. */
    facts: text('facts').notNull(),
    /** The only text that is kept of a statement. It is masked before it is stored, and again when it is shown. */
    paymentId: text('payment_id'),
    reference: text('reference'),
    /** The action that explains it or, for a missing write, that of a statement which has matched it since. */
    explanation: integer('explanation'),
  },
  (table) => [
    primaryKey({ columns: [table.statement, table.position] }),
    index('exceptions_by_finding').on(table.finding),
    index('exceptions_by_write').on(table.runId, table.seq).where(sql`${table.runId} is not null`),
    index('unexplained_exceptions').on(table.statement, table.position).where(sql`${table.explanation} is null`),
  ],
);
