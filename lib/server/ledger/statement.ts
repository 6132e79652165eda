/**
 * The one statement that writes the ledger. A run's row moves only from the version that its change was based on, and
 * its events go in only if it moved: so head and lease are checked by the commit itself. Nor does it move if
 * another write has taken the place that its own write asks for, if that write's tool is paused, or if it is a branch of a
 * run that has ended. It returns the runs that moved.
 */

import type { Attempt } from '@/lib/domain/driving/attempts';
import { CAUSES } from '@/lib/domain/driving/causes';
import { parksAt } from '@/lib/domain/driving/run-state';
import { type EventNote, isFailure } from '@/lib/domain/log/event-note';
import type { Transaction } from '@/lib/server/platform/db/database';
import { activitySlot, type RunRow } from './run-row';
import type { PromptSpan } from './stored-prompts';
import { upsertWrites, WRITE_ROWS, type WriteChange } from './writes';

export interface NewEvent {
  seq: number;
  row: number;
  kind: string;
  note: EventNote;
  hash: string;
  /** As it is stored. */
  envelope: string;
  prompt?: PromptSpan;
}

/** A row of `run_secrets`, without its run. */
export interface SecretRow {
  digest: string;
  name: string;
  value: string;
  fresh: boolean;
}

export interface Change {
  /** With its new version. */
  run: RunRow;
  events: readonly NewEvent[];
  /** An attempt that is no longer the run's latest. */
  retired: Attempt | undefined;
  writes: readonly WriteChange[];
  /** What its events hold under masked names. So no reader sees an event before its secrets are known. */
  secrets: readonly SecretRow[];
  /** Rows of other tables, which commit with the change or not at all. */
  also: readonly ((tx: Transaction) => Promise<unknown>)[];
}

type Row = (string | number | boolean | null)[];

const MOVED = 'as new (id) where id = any (array(select id from moved))';

const TABLES = [
  {
    types:
      'uuid int text text int text float8 float8 float8 float8 text text uuid uuid float8 text int int int text'.split(
        ' ',
      ),
    from: (rows: string, condition: string): string => `moved as (
      insert into runs (id, version, state, cause, length, head_hash, started_at, last_at, slot, lease_expires_at, head, record, parent_id, root_id, parks_at, name, writes, copies, failures, project)
      select * from ${rows} as new (id) ${condition}
      on conflict (id) do update set
        version = excluded.version, state = excluded.state, cause = excluded.cause, length = excluded.length,
        head_hash = excluded.head_hash, started_at = excluded.started_at, last_at = excluded.last_at, slot = excluded.slot,
        lease_expires_at = excluded.lease_expires_at, head = coalesce(runs.head, excluded.head), record = excluded.record,
        parent_id = coalesce(runs.parent_id, excluded.parent_id), root_id = coalesce(runs.root_id, excluded.root_id),
        parks_at = excluded.parks_at, name = coalesce(runs.name, excluded.name),
        writes = excluded.writes, copies = excluded.copies, failures = excluded.failures
      where runs.version = excluded.version - 1
      returning id)`,
  },
  {
    types: 'uuid int int text text text text text text int text bool bool jsonb'.split(' '),
    from: (rows: string): string => `appended as (
      insert into events (run_id, seq, row, kind, note, ref, hash, envelope, call, closes, written_by, failed, starts_path, prompt)
      select * from ${rows} ${MOVED})`,
  },
  {
    types: 'uuid int text'.split(' '),
    from: (rows: string): string => `retired as (
      insert into attempts (run_id, number, attempt) select * from ${rows} ${MOVED}
      on conflict (run_id, number) do update set attempt = excluded.attempt)`,
  },
  {
    types: 'uuid text text text bool'.split(' '),
    from: (rows: string): string => `learned as (
      insert into run_secrets (run_id, digest, name, value, fresh) select * from ${rows} ${MOVED} on conflict do nothing)`,
  },
];

type RunsWrite = WriteChange & { by: string; parent: string | undefined };

/**
 * Why a new write must be ruled on again. Place 0 is asked for on the assumption that there is no earlier write at all. Two
 * writes that ask at one moment meet in the unique indexes instead. A statement has only the tests that its writes need,
 * because Postgres sets up each of them every time.
 */
const LOST_PLACES: { concerns(write: RunsWrite): boolean; test: string }[] = [
  {
    concerns: ({ nth }) => nth !== undefined,
    test: `nth is not null and exists (
      select from writes where identity = change.identity and (change.nth = 0 or nth >= change.nth) offset 0)`,
  },
  {
    concerns: ({ sharedKey }) => sharedKey !== undefined,
    test: `nth is not null and "sharedKey" is not null and exists (
      select from writes where shared_key = change."sharedKey" and (change.nth = 0 or nth >= change.nth) offset 0)`,
  },
  {
    concerns: ({ unlessPausedAfter }) => unlessPausedAfter !== undefined,
    test: `"unlessPausedAfter" is not null and exists (
      select from pauses where tool = change.tool and project in ('', change.project) and at > "unlessPausedAfter" offset 0)`,
  },
  {
    concerns: ({ parent }) => parent !== undefined,
    test: `identity is not null and parent is not null and 'closed' in (
      (select state from runs where id = change.parent), (select state from runs where id = change.family))`,
  },
];

/** A result and the next intent. */
const FEW = 2;

/**
 * A few rows are given as plain values, which halves Postgres's work for them. Otherwise each parameter is a column with a
 * line per row: JSON text holds no raw line feed, so nothing needs escaping.
 */
function textFor(counts: readonly number[], tested: readonly boolean[] | undefined): string {
  let parameter = 0;
  const tests = LOST_PLACES.flatMap(({ test }, at) => (tested?.[at] ? test : []));
  const condition =
    tests.length > 0 ? `where id <> all (array(select "by" from change where ${tests.join(' or ')}))` : '';
  const parts = TABLES.flatMap(({ types, from }, at) => {
    const length = counts[at] ?? 0;
    const row = (): string => `(${types.map((type) => `$${++parameter}::${type}`)})`;
    const column = (type: string): string => `string_to_array($${++parameter}, E'\\n', '-')::${type}[]`;
    if (length === 0) return [];
    return from(length > FEW ? `unnest(${types.map(column)})` : `(values ${Array.from({ length }, row)})`, condition);
  });
  if (!tested) return `with ${parts} select id from moved`;
  return `with change as (select * from json_to_recordset($${++parameter}::text::json) as (${WRITE_ROWS}, "unlessPausedAfter" float8, "by" uuid, parent uuid)),
    ${parts}, written as (${upsertWrites('change where "by" = any (array(select id from moved))')}) select id from moved`;
}

function parametersOf(rows: readonly Row[]): Row {
  const [first = []] = rows;
  return rows.length > FEW ? first.map((_, at) => rows.map((row) => row[at] ?? '-').join('\n')) : rows.flat();
}

/** By how many rows each table gets, and which tests the writes need. */
const texts = new Map<string, string>();

export function commitStatement(changes: readonly Change[]): { text: string; values: Row } {
  const tables: [runs: Row[], events: Row[], attempts: Row[], secrets: Row[]] = [[], [], [], []];
  for (const { run, events, retired, secrets } of changes) {
    const { id, version, cause, headHash, startedAt, lastAt, record } = run;
    const head = events[0]?.seq === 0 ? JSON.stringify(run.head) : null;
    const parent = run.head?.parent;
    const { fold, writes, copies, failures } = record.summary;
    const expires = record.lease?.expiresAt ?? null;
    // biome-ignore format: one row of `runs`
    tables[0].push([id, version, CAUSES[cause].state, cause, fold.nextSeq, headHash, startedAt, lastAt, activitySlot(lastAt), expires, head, JSON.stringify(record), parent?.run ?? null, parent?.root ?? null, parksAt(record, cause) ?? null, head && JSON.stringify(run.head?.name), writes, copies, failures, run.project]);
    for (const { seq, row, kind, note, hash, envelope, prompt } of events) {
      const foundBy = [
        note.call ?? null,
        note.closes ?? null,
        note.byProvider ? 'provider' : (note.by ?? null),
        isFailure(note),
        !!note.path,
      ];
      tables[1].push([
        id,
        seq,
        row,
        kind,
        JSON.stringify(note),
        note.ref ?? null,
        hash,
        envelope,
        ...foundBy,
        prompt ? JSON.stringify(prompt) : null,
      ]);
    }
    if (retired) tables[2].push([id, retired.number, JSON.stringify(retired)]);
    for (const { digest, name, value, fresh } of secrets) tables[3].push([id, digest, name, value, fresh]);
  }
  const counts = tables.map((rows) => Math.min(rows.length, FEW + 1));
  // In one order everywhere, so that two servers' writes cannot deadlock.
  const writes = changes
    .flatMap(({ run, writes }) => writes.map((write) => ({ ...write, by: run.id, parent: run.head?.parent?.run })))
    .sort((a, b) => ((a.identity ?? '') < (b.identity ?? '') ? -1 : 1));
  const tested = writes.length > 0 ? LOST_PLACES.map(({ concerns }) => writes.some(concerns)) : undefined;
  const shape = `${counts} ${tested}`;
  const text = texts.get(shape) ?? textFor(counts, tested);
  texts.set(shape, text);
  const values = tables.flatMap(parametersOf);
  return { text, values: writes.length > 0 ? [...values, JSON.stringify(writes)] : values };
}
