/**
 * The ledger's tables. Only `lib/server/ledger` writes them, with the one statement in `statement.ts`.
 * JSON is kept as text, because `jsonb` rewrites numbers and refuses `\u0000`. Times are Unix milliseconds.
 */
import { sql } from 'drizzle-orm';
import {
  bigint,
  boolean,
  doublePrecision,
  index,
  integer,
  json,
  jsonb,
  numeric,
  pgTable,
  primaryKey,
  text,
  uniqueIndex,
  uuid,
} from 'drizzle-orm/pg-core';
import type { Cause, RunState } from '@/lib/domain/driving/causes';
import type { WriteOutcome } from '@/lib/domain/writes/outcome';
import type { Write } from '@/lib/domain/writes/write';

/**
 * True of a run that is not a branch of another. Until it has statistics, the planner expects `root_id is null` to match
 * few rows, and so reads them all and sorts. It expects this spelling to match most.
 */
export const IS_ROOT = 'num_nulls(root_id) <> 0';

/** One row per run, rewritten by every commit. Indexed columns change rarely, so most updates touch no index. */
export const runs = pgTable(
  'runs',
  {
    id: uuid('id').primaryKey(),
    /** Set when the row is made, and never changed. */
    project: text('project').notNull().default('default'),
    /** Rises by one with each commit. A commit based on an older version is rejected. */
    version: integer('version').notNull(),
    /** `in_flight` from open until release, or until a sweep finds that the lease has lapsed. */
    state: text('state').$type<RunState>().notNull(),
    cause: text('cause').$type<Cause>().notNull(),
    /** Events in the log. A run that was opened but holds none appears in no list. */
    length: integer('length').notNull(),
    headHash: text('head_hash').notNull(),
    startedAt: doublePrecision('started_at').notNull(),
    lastAt: doublePrecision('last_at').notNull(),
    /** `activitySlot(lastAt)`. Newest first is `slot desc, last_at desc, id desc`. */
    slot: doublePrecision('slot').notNull(),
    leaseExpiresAt: doublePrecision('lease_expires_at'),
    /** `RunHead` as JSON: the name, agent and labels. Null until the first event. */
    head: text('head'),
    /** `RunRecord` as JSON: the summary, the lease and the current attempt. */
    record: text('record').notNull(),
    /** For a branch or a nested workflow: the run that started it, and the workflow at the top of its family. */
    parentId: uuid('parent_id'),
    rootId: uuid('root_id'),
    /** `parksAt(record, cause)`. */
    parksAt: doublePrecision('parks_at'),
    /** `head.name` as a JSON string, because a name may hold `\u0000`. */
    name: text('name'),
    erased: boolean('erased').notNull().default(false),
    /** The summary's counts, for adding up a workflow's branches. */
    writes: integer('writes').notNull().default(0),
    copies: integer('copies').notNull().default(0),
    failures: integer('failures').notNull().default(0),
  },
  (table) => [
    index('runs_by_activity').on(table.slot),
    index('root_runs_by_activity').on(table.project, table.slot).where(sql.raw(IS_ROOT)),
    index('runs_by_root').on(table.rootId).where(sql`${table.rootId} is not null`),
    index('open_branches').on(table.parentId).where(sql`${table.parentId} is not null and ${table.state} <> 'closed'`),
    index('runs_due_to_park').on(table.parksAt).where(sql`${table.parksAt} is not null`),
    index('runs_by_state').on(table.state, table.project, table.slot),
    index('runs_needing_people')
      .on(table.cause, table.project, table.slot)
      .where(sql`${table.state} in ('parked', 'blocked', 'stalled')`),
  ],
);

/** Append-only: a trigger refuses updates and deletes. */
export const events = pgTable(
  'events',
  {
    runId: uuid('run_id').notNull(),
    seq: integer('seq').notNull(),
    /** The timeline row, from 0. An intent and its completion share one. */
    row: integer('row').notNull(),
    kind: text('kind').notNull(),
    /** `EventNote` as JSON: what the server knew when it appended this. Outside the chain, and free of payload. */
    note: text('note').notNull(),
    /** `note.ref`, indexed. */
    ref: text('ref'),
    /** What steps are found by: `note.call`, `note.closes`, `note.by`, `isFailure(note)`, and whether it has a `path`. */
    call: text('call'),
    closes: integer('closes'),
    writtenBy: text('written_by'),
    failed: boolean('failed').notNull().default(false),
    startsPath: boolean('starts_path').notNull().default(false),
    hash: text('hash').notNull(),
    /** The bytes that `hash` covers, less any messages that its prompt shares with an earlier one. */
    envelope: text('envelope').notNull(),
    /** A `PromptSpan`, if a later prompt can share its messages. */
    prompt: jsonb('prompt'),
  },
  (table) => [
    primaryKey({ columns: [table.runId, table.seq] }),
    index('events_by_ref').on(table.ref).where(sql`${table.ref} is not null`),
  ],
);

/** Earlier attempts, as JSON. The latest one is in the run's `record`, which wins over a row of the same number. */
export const attempts = pgTable(
  'attempts',
  {
    runId: uuid('run_id').notNull(),
    number: integer('number').notNull(),
    attempt: text('attempt').notNull(),
  },
  (table) => [primaryKey({ columns: [table.runId, table.number] })],
);

/** Each value that a run holds and masking hides. It can be rebuilt from the logs. */
export const runSecrets = pgTable(
  'run_secrets',
  {
    runId: uuid('run_id').notNull(),
    /** Of the value's spelling. */
    digest: text('digest').notNull(),
    /** The masked name that it stood under. Empty if the run only repeats it, which keeps it hidden once its source is erased. */
    name: text('name').notNull(),
    /** As a JSON string. */
    value: text('value').notNull(),
    /** The search index may hold it from before it was known. */
    fresh: boolean('fresh').notNull(),
    /** The transaction that added it, by which each server finds the rows that it has not seen. */
    addedIn: bigint('added_in', { mode: 'number' }).notNull().default(sql`pg_current_xact_id()::text::int8`),
  },
  (table) => [
    primaryKey({ columns: [table.runId, table.digest, table.name] }),
    index('secrets_by_transaction').on(table.addedIn),
    index('fresh_secrets').on(table.runId).where(sql`${table.fresh}`),
  ],
);

/** Every version of every tool declaration. An intent's note names the version it was made under. */
export const toolVersions = pgTable('tool_versions', {
  /** The start of the SHA-256 of `declaration`. */
  version: text('version').primaryKey(),
  name: text('name').notNull(),
  declaration: text('declaration').notNull(),
  loadedAt: doublePrecision('loaded_at').notNull(),
});

/** The tools whose new writes are held. An empty `project` is every project. */
export const pauses = pgTable(
  'pauses',
  {
    tool: text('tool').notNull(),
    project: text('project').notNull(),
    at: doublePrecision('at').notNull(),
    by: text('by').notNull(),
  },
  (table) => [primaryKey({ columns: [table.tool, table.project] })],
);

/** When a write was made or, if it was held, let through. */
export const SENT_AT = 'coalesce(released_at, at)';

/**
 * One row for each write and idempotent call, committed with its events. `lib/domain/writes/write.ts` says what each
 * column means. A row with no `basis` has only its place so far, and is filled in from the log when a server starts.
 */
export const writes = pgTable(
  'writes',
  {
    runId: uuid('run_id').notNull(),
    seq: integer('seq').notNull(),
    project: text('project').notNull().default('default'),
    family: uuid('family'),
    tool: text('tool'),
    toolVersion: text('tool_version'),
    effect: text('effect').$type<Write['effect']>(),
    basis: text('basis'),
    identity: text('identity'),
    identifiedBy: text('identified_by').$type<Write['identifiedBy']>(),
    nth: integer('nth'),
    terms: text('terms'),
    subject: text('subject'),
    sharedKey: text('shared_key'),
    tries: json('tries').$type<Write['tries']>(),
    lane: text('lane'),
    key: text('key'),
    amount: numeric('amount'),
    currency: text('currency'),
    providerId: text('provider_id'),
    outcome: text('outcome').$type<WriteOutcome>(),
    at: doublePrecision('at'),
    settledAt: doublePrecision('settled_at'),
    settledBy: text('settled_by'),
    releasedAt: doublePrecision('released_at'),
    copyRun: uuid('copy_run'),
    copySeq: integer('copy_seq'),
    disputed: boolean('disputed'),
    correction: uuid('correction'),
  },
  (table) => [
    primaryKey({ columns: [table.runId, table.seq] }),
    uniqueIndex('writes_by_identity').on(table.identity, table.nth),
    uniqueIndex('writes_by_shared_key').on(table.sharedKey, table.nth).where(sql`${table.sharedKey} is not null`),
    index('writes_by_original').on(table.copyRun).where(sql`${table.copyRun} is not null`),
    index('writes_by_time').on(table.tool, sql.raw(SENT_AT)),
    index('writes_by_lane').on(table.lane, table.at).where(sql`${table.lane} is not null`),
  ],
);
