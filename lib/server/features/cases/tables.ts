/**
 * What people and late drivers say about a run. None of it may enter the log, where a client counts positions.
 * `seq` is the position of the intent, suspension or budget event that a row is about.
 */
import { and, type Column, eq, type SQL, sql } from 'drizzle-orm';
import {
  boolean,
  doublePrecision,
  index,
  integer,
  json,
  pgTable,
  primaryKey,
  text,
  uniqueIndex,
  uuid,
} from 'drizzle-orm/pg-core';
import type { Actor } from '@/lib/domain/access/roles';
import type { NoteKind, ReportKind, ReviewKind, Route, Verdict } from '@/lib/domain/cases/casework';

const place = { runId: uuid('run_id').notNull(), seq: integer('seq').notNull() };
const at = { at: doublePrecision('at').notNull() };

export function isAt(
  table: { runId: Column; seq: Column },
  { runId, seq }: { runId: string; seq: number },
): SQL | undefined {
  return and(eq(table.runId, runId), eq(table.seq, seq));
}

/** The receipt of each decision by a person. A write that was let through a hold can later have a second. Append-only. */
export const resolutions = pgTable(
  'resolutions',
  {
    ...place,
    ...at,
    /** Sending a request again under the same id returns this receipt. */
    requestId: uuid('request_id'),
    verdict: text('verdict').$type<Verdict>().notNull(),
    route: text('route').$type<Route>().notNull(),
    actor: json('actor').$type<Actor>().notNull(),
    approver: json('approver').$type<Actor>(),
    /** Where the operator looked. */
    evidence: text('evidence'),
    overrideReason: text('override_reason'),
    tookOver: boolean('took_over').notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.runId, table.seq, table.verdict] }),
    index('resolutions_by_time').on(table.at),
  ],
);

/** A resolution that waits for a second person. A write has at most one that is `pending`. */
export const proposals = pgTable(
  'proposals',
  {
    id: uuid('id').primaryKey(),
    ...place,
    ...at,
    status: text('status').$type<'pending' | 'approved' | 'rejected' | 'replaced'>().notNull(),
    verdict: text('verdict').$type<Verdict>().notNull(),
    /** The exact text that approval appends. */
    output: text('output').notNull(),
    actor: json('actor').$type<Actor>().notNull(),
    evidence: text('evidence'),
  },
  (table) => [uniqueIndex('pending_proposals').on(table.runId, table.seq).where(sql`${table.status} = 'pending'`)],
);

/** A result that an agent offered for a write and the log did not take. It is a claim, never a fact. */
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

/** Append-only. */
export const notes = pgTable(
  'notes',
  {
    /** Chosen by the sender, so that a retry adds nothing. */
    id: uuid('id').primaryKey(),
    ...place,
    ...at,
    kind: text('kind').$type<NoteKind>().notNull(),
    text: text('text').notNull(),
    actor: json('actor').$type<Actor>().notNull(),
  },
  (table) => [index('notes_by_place').on(table.runId, table.seq)],
);

/** Who has an inbox item. */
export const owners = pgTable(
  'owners',
  { ...place, ...at, personId: text('person_id').notNull(), name: text('name').notNull() },
  (table) => [primaryKey({ columns: [table.runId, table.seq] })],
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
