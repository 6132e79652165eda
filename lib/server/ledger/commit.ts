/**
 * The one statement that writes the ledger, and group commit around it. A run's row moves only from the version that
 * its change was based on, and its events go in only if it moved: so head and lease are checked by the commit itself.
 */
import { sql } from 'drizzle-orm';
import type { Attempt } from '@/lib/domain/attempts';
import type { EventNote } from '@/lib/domain/event-note';
import { STATE_OF } from '@/lib/domain/run-state';
import type { Database, Transaction } from '@/lib/server/db/database';
import { activitySlot, type RunRow } from './run-row';

export interface NewEvent {
  seq: number;
  row: number;
  kind: string;
  note: EventNote;
  hash: string;
  envelope: string;
}

export interface Change {
  /** With its new version. */
  run: RunRow;
  events: readonly NewEvent[];
  /** An attempt that is no longer the run's latest. */
  retired: Attempt | undefined;
  /** Rows of other tables, which commit with the change or not at all. */
  also: readonly ((tx: Transaction) => Promise<unknown>)[];
}

/** Each parameter is one column, a line per row. JSON text holds no raw line feed, so nothing needs escaping. */
const columns = (first: number, types: string): string =>
  types
    .split(' ')
    .map((type, at) => `string_to_array($${first + at}, E'\\n', '-')::${type}[]`)
    .join(', ');

const STATEMENT = `
with moved as (
  insert into runs (id, version, state, cause, length, head_hash, started_at, last_at, slot, lease_expires_at, head, record)
  select * from unnest(${columns(1, 'uuid int text text int text float8 float8 float8 float8 text text')})
  on conflict (id) do update set
    version = excluded.version, state = excluded.state, cause = excluded.cause, length = excluded.length,
    head_hash = excluded.head_hash, started_at = excluded.started_at, last_at = excluded.last_at, slot = excluded.slot,
    lease_expires_at = excluded.lease_expires_at, head = coalesce(runs.head, excluded.head), record = excluded.record
  where runs.version = excluded.version - 1
  returning id
), ids as (
  select array_agg(id) as ids from moved
), appended as (
  insert into events (run_id, seq, row, kind, note, ref, hash, envelope)
  select * from unnest(${columns(13, 'uuid int int text text text text text')}) as new (id)
  where id = any ((select ids from ids)::uuid[])
), retired as (
  insert into attempts (run_id, number, attempt)
  select * from unnest(${columns(21, 'uuid int text')}) as new (id)
  where id = any ((select ids from ids)::uuid[])
  on conflict (run_id, number) do update set attempt = excluded.attempt
)
select coalesce(array_to_string(ids, ' '), '') as ids from ids`;

type Cell = string | number | undefined;

function parameters(changes: readonly Change[]): string[] {
  const lines: string[] = Array(23).fill('');
  const add = (first: number, cells: Cell[]): void => {
    for (let at = first; at < first + cells.length; at++)
      lines[at] += `${lines[at] && '\n'}${cells[at - first] ?? '-'}`;
  };
  for (const { run, events, retired } of changes) {
    const { id, record, lastAt } = run;
    const head = events[0]?.seq === 0 ? JSON.stringify(run.head) : undefined;
    add(0, [id, run.version, STATE_OF[run.cause], run.cause, record.summary.fold.nextSeq, run.headHash]);
    add(6, [run.startedAt, lastAt, activitySlot(lastAt), record.lease?.expiresAt, head, JSON.stringify(record)]);
    for (const { seq, row, kind, note, hash, envelope } of events) {
      add(12, [id, seq, row, kind, JSON.stringify(note), note.ref, hash, envelope]);
    }
    if (retired) add(20, [id, retired.number, JSON.stringify(retired)]);
  }
  return lines;
}

/** Commits these changes, each to a different run, inside `tx`. Gives the ids of the runs that moved. */
export async function commitIn(tx: Transaction, changes: readonly Change[]): Promise<string[]> {
  const values = parameters(changes);
  const parts = STATEMENT.split(/\$(\d+)/).map((part, at) =>
    at % 2 ? sql`${values[Number(part) - 1]}` : sql.raw(part),
  );
  const [moved] = await tx.execute<{ ids: string }>(sql.join(parts));
  return moved?.ids.split(' ') ?? [];
}

/** Characters of envelope after which a batch takes no more changes. */
const BATCH_SIZE = 2_000_000;

/** Resolves once the change is on disk: true, or false if the run had moved on and nothing was written. */
export type Commit = (change: Change) => Promise<boolean>;

/** One batch is in flight at a time, and whatever arrives meanwhile goes in the next. There is no timer. */
export function groupCommit(database: Database): Commit {
  const waiting: { change: Change; resolve(moved: boolean): void; reject(error: unknown): void }[] = [];
  let busy = false;

  async function flush(): Promise<void> {
    while (waiting.length > 0) {
      let size = 0;
      const full = waiting.findIndex(({ change }) => {
        for (const event of change.events) size += event.envelope.length;
        return size > BATCH_SIZE;
      });
      // In id order, so that two servers' batches cannot deadlock.
      const batch = waiting.splice(0, full + 1 || waiting.length);
      batch.sort((a, b) => (a.change.run.id < b.change.run.id ? -1 : 1));
      try {
        const [row] = await database.query<[string]>(STATEMENT, parameters(batch.map(({ change }) => change)));
        const moved = new Set(row?.[0].split(' '));
        for (const { change, resolve } of batch) resolve(moved.has(change.run.id));
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    busy = false;
  }

  return (change) => {
    if (change.also.length > 0) {
      return database.db.transaction(async (tx) => {
        if (!(await commitIn(tx, [change])).includes(change.run.id)) return false;
        for (const write of change.also) await write(tx);
        return true;
      });
    }
    return new Promise((resolve, reject) => {
      waiting.push({ change, resolve, reject });
      if (!busy) setImmediate(flush);
      busy = true;
    });
  };
}
