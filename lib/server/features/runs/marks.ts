/** Where a run's notable steps are. What has been read of a log stays true, so each event is read once. */
import { changesThings } from '@/lib/domain/driving/calls';
import { describePath } from '@/lib/domain/driving/paths';
import { type EventNote, isFailure, type PathStart } from '@/lib/domain/log/event-note';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { storeCache } from '@/lib/server/platform/cache';
import { lengthOf, type Reader } from '@/lib/server/visibility/shown-events';
import { EVENTS_PER_READ, readStepsAt } from './steps';

/** Steps by their first `seq`, in order. */
export interface Marks {
  length: number;
  /** Calls, and a workflow's passes, branches and body. */
  failures: number[];
  /** Without copies. */
  writes: number[];
  copies: number[];
  paths: { seq: number; path: PathStart }[];
  /** Where each branch starts, by its run's id. */
  branches: Map<string, number>;
}

const kept = storeCache<Marks>(
  16_000_000,
  ({ failures, writes, copies, paths, branches }) =>
    500 + 8 * (failures.length + writes.length + copies.length) + 120 * (paths.length + branches.size),
);

/** Only its words can tell an ending that failed from one whose output has such a key. */
const MAY_HAVE_FAILED = `(kind = 'RunFailed' or kind in ('NodeExited', 'MapIterationJoined') and strpos(envelope, '"error":') > 0)`;

const NOTABLE = `
  select seq, note, ${MAY_HAVE_FAILED},
    case when kind = 'MapIterationStarted' then substring(envelope from '"child_run":"([0-9a-f-]{36})"') end
  from events where run_id = $1 and seq >= $2 and seq < $3 and (
    failed or starts_path or call in ('write', 'idempotent') or call is not null and note like '%"copyOf":%'
    or kind = 'MapIterationStarted' or ${MAY_HAVE_FAILED}
  ) order by seq`;

async function readOn(reader: Reader, runId: string, marks: Marks, before: number): Promise<void> {
  const rows = await reader.database.query<[number, string, boolean, string | null]>(NOTABLE, [
    runId,
    marks.length,
    before,
  ]);
  const doubtful = rows.flatMap(([seq, , mayHaveFailed]) => (mayHaveFailed ? { runId, seq } : []));
  const endings = doubtful.length > 0 ? [...(await readStepsAt(reader, doubtful)).values()] : [];
  const failed = new Set(endings.flatMap(({ step }) => (step.outcome === 'failed' ? step.seq : [])));
  for (const [seq, text, , child] of rows) {
    const note: EventNote = JSON.parse(text);
    if (isFailure(note) || failed.has(seq)) marks.failures.push(note.closes ?? seq);
    if (note.copyOf !== undefined) marks.copies.push(seq);
    else if (note.call && changesThings(note.call)) marks.writes.push(seq);
    if (note.path) marks.paths.push({ seq, path: note.path });
    if (child) marks.branches.set(child, seq);
  }
  marks.length = before;
}

export async function runMarks(reader: Reader, run: RunRow): Promise<Marks> {
  const [key, length] = [`${run.id} ${run.record.erasedAt}`, lengthOf(run)];
  const known = kept(reader.database).get(key);
  if (known && known.length >= length) return known;
  // A copy, because another reader may be extending the same.
  const { failures = [], writes = [], copies = [], paths = [], branches } = known ?? {};
  const marks: Marks = {
    length: known?.length ?? 0,
    failures: [...failures],
    writes: [...writes],
    copies: [...copies],
    paths: [...paths],
    branches: new Map(branches),
  };
  while (marks.length < length) await readOn(reader, run.id, marks, Math.min(marks.length + EVENTS_PER_READ, length));
  kept(reader.database).set(key, marks);
  return marks;
}

/** Tells whether a step is on a path that diverged. */
export async function divergenceTest(reader: Reader, run: RunRow): Promise<(seq: number) => boolean> {
  const paths = run.record.summary.divergences > 0 ? (await runMarks(reader, run)).paths : [];
  return (seq) => {
    const start = paths.findLast((path) => path.seq <= seq);
    return start !== undefined && describePath(start.path).diverged;
  };
}
