/**
 * The one statement that writes the ledger. A run's row moves only from the version that its change was based on, and
 * its events go in only if it moved: so head and lease are checked by the commit itself. It returns the runs that moved.
 */
import type { Attempt } from '@/lib/domain/attempts';
import type { EventNote } from '@/lib/domain/event-note';
import { STATE_OF } from '@/lib/domain/run-state';
import type { Transaction } from '@/lib/server/db/database';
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

type Row = (string | number | null)[];

const MOVED = 'as new (id) where id = any (array(select id from moved))';

const WRITES = [
  {
    types: 'uuid int text text int text float8 float8 float8 float8 text text uuid uuid'.split(' '),
    from: (rows: string): string => `moved as (
      insert into runs (id, version, state, cause, length, head_hash, started_at, last_at, slot, lease_expires_at, head, record, parent_id, root_id)
      select * from ${rows} as new
      on conflict (id) do update set
        version = excluded.version, state = excluded.state, cause = excluded.cause, length = excluded.length,
        head_hash = excluded.head_hash, started_at = excluded.started_at, last_at = excluded.last_at, slot = excluded.slot,
        lease_expires_at = excluded.lease_expires_at, head = coalesce(runs.head, excluded.head), record = excluded.record,
        parent_id = coalesce(runs.parent_id, excluded.parent_id), root_id = coalesce(runs.root_id, excluded.root_id)
      where runs.version = excluded.version - 1
      returning id)`,
  },
  {
    types: 'uuid int int text text text text text'.split(' '),
    from: (rows: string): string => `appended as (
      insert into events (run_id, seq, row, kind, note, ref, hash, envelope) select * from ${rows} ${MOVED})`,
  },
  {
    types: 'uuid int text'.split(' '),
    from: (rows: string): string => `retired as (
      insert into attempts (run_id, number, attempt) select * from ${rows} ${MOVED}
      on conflict (run_id, number) do update set attempt = excluded.attempt)`,
  },
];

/**
 * Each parameter is one column. A lone row's are plain values, which halves Postgres's work for it. Otherwise a column
 * has a line per row: JSON text holds no raw line feed, so nothing needs escaping.
 */
function textFor(counts: readonly number[]): string {
  let parameter = 0;
  const writes = WRITES.flatMap(({ types, from }, at) => {
    if (counts[at] === 0) return [];
    if (counts[at] === 1) return from(`(select ${types.map((type) => `$${++parameter}::${type}`)})`);
    return from(`unnest(${types.map((type) => `string_to_array($${++parameter}, E'\\n', '-')::${type}[]`)})`);
  });
  return `with ${writes} select id from moved`;
}

function columnsOf(rows: readonly Row[]): Row {
  const [first = []] = rows;
  return rows.length < 2 ? first : first.map((_, at) => rows.map((row) => row[at] ?? '-').join('\n'));
}

/** By whether each table gets no row, one or more. */
const texts = new Map<string, string>();

export function commitStatement(changes: readonly Change[]): { text: string; values: Row } {
  const tables: [runs: Row[], events: Row[], attempts: Row[]] = [[], [], []];
  for (const { run, events, retired } of changes) {
    const { id, version, cause, headHash, startedAt, lastAt, record } = run;
    const head = events[0]?.seq === 0 ? JSON.stringify(run.head) : null;
    const parent = run.head?.parent;
    const length = record.summary.fold.nextSeq;
    const expires = record.lease?.expiresAt ?? null;
    // biome-ignore format: one row of `runs`
    tables[0].push([id, version, STATE_OF[cause], cause, length, headHash, startedAt, lastAt, activitySlot(lastAt), expires, head, JSON.stringify(record), parent?.run ?? null, parent?.root ?? null]);
    for (const { seq, row, kind, note, hash, envelope } of events) {
      tables[1].push([id, seq, row, kind, JSON.stringify(note), note.ref ?? null, hash, envelope]);
    }
    if (retired) tables[2].push([id, retired.number, JSON.stringify(retired)]);
  }
  const counts = tables.map((rows) => Math.min(rows.length, 2));
  const shape = counts.join();
  const text = texts.get(shape) ?? textFor(counts);
  texts.set(shape, text);
  return { text, values: columnsOf(tables[0]).concat(columnsOf(tables[1]), columnsOf(tables[2])) };
}
