/**
 * What people and late drivers say about a run. None of it may enter the log, where a client counts positions.
 * `seq` is the position of the intent, suspension or budget event that a row is about.
 */
import { sql } from 'drizzle-orm';
import { boolean, index, json, pgTable, primaryKey, text, uniqueIndex, uuid } from 'drizzle-orm/pg-core';
import type { Actor } from '@/lib/domain/access/roles';
import type { NoteKind, Route, Verdict } from '@/lib/domain/cases/casework';
import { at, place } from '@/lib/server/features/driving/tables';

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
    /** Why no second person could approve. */
    overrideReason: text('override_reason'),
    tookOver: boolean('took_over').notNull(),
  },
  (table) => [
    // A write that is held again can be let through again.
    primaryKey({ columns: [table.runId, table.seq, table.verdict, table.at] }),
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
  (table) => [
    index('proposals_by_run').on(table.runId),
    uniqueIndex('pending_proposals').on(table.runId, table.seq).where(sql`${table.status} = 'pending'`),
  ],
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
