/** Steps by position. Every read is a probe or a short range of the primary key, so a log's length does not matter. */

import type { Step } from '@/lib/api/runs/timeline';
import { changesThings } from '@/lib/domain/driving/calls';
import { describePath } from '@/lib/domain/driving/paths';
import type { EventNote } from '@/lib/domain/log/event-note';
import { stepOutcome } from '@/lib/domain/runs/step-outcome';
import { stepWords } from '@/lib/domain/runs/step-words';
import type { WriteOutcome } from '@/lib/domain/writes/outcome';
import { describeWrites } from '@/lib/server/features/cases/describe-writes';
import { readRuns } from '@/lib/server/features/search/run-page';
import { type Place, placeKey } from '@/lib/server/ledger/place';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { WHOLE_BYTES } from '@/lib/server/ledger/stored-prompts';
import { type Brief, type StoredEvent, withBriefs } from '@/lib/server/visibility/event-briefs';
import { lengthOf, type Reader } from '@/lib/server/visibility/shown-events';

/** Of one read of notes. Appends get their turn between reads. */
export const EVENTS_PER_READ = 4000;

type Briefed = StoredEvent & { brief: Brief; corrected: boolean };

export interface ReadStep {
  step: Step;
  first: Briefed;
  /** Its completion. */
  result: Briefed | undefined;
}

/** From the step that starts at `from`, through the step that holds `through`. */
export interface Span {
  runId: string;
  from: number;
  through: number;
}

/** Where a row starts. Rows rise with `seq`, so this is a binary search, done in one statement. */
export async function seqOfRow({ database }: Reader, run: RunRow, row: number): Promise<number> {
  const [found] = await database.query<[number]>(
    `with recursive search (low, high) as (
       select $2::int, $3::int
       union all
       select case when early then middle + 1 else low end, case when early then high else middle end
       from search, lateral (
         select seq as middle, "row" < $2 as early from events where run_id = $1 and seq = (low + high) / 2 limit 1
       ) as probe
       where low < high
     )
     select low from search where low >= high`,
    [run.id, row, lengthOf(run)],
  );
  return found?.[0] ?? lengthOf(run);
}

/** The row of each of these events that exists. */
export async function rowsOf(
  { database }: Reader,
  runId: string,
  seqs: readonly number[],
): Promise<Map<number, number>> {
  const rows = await database.query<[number, number]>(
    `select event.* from unnest($2::int[]) as wanted,
       lateral (select seq, "row" from events where run_id = $1 and seq = wanted limit 1) as event`,
    [runId, seqs],
  );
  return new Map(rows);
}

function toStep(first: Briefed, last: Briefed, write: WriteOutcome | null | undefined): ReadStep {
  const { row, seq, kind, note, brief } = first;
  const { call, copyOf, repeats, retryOf, attempt, path } = note;
  const result = last.note.closes === undefined ? undefined : last;
  // A call that someone else closed, or that a later attempt finished, spent most of its time waiting.
  const timed = result && copyOf === undefined && !result.note.by && result.note.attempt === attempt;
  const usage = result?.brief.usage;
  const step: Step = {
    row,
    seq,
    lastSeq: last.seq,
    call,
    kind,
    ...stepWords(brief, result?.brief, call !== undefined),
    at: brief.at,
    group: brief.group,
    outcome: call ? stepOutcome(result?.note, write ?? undefined) : brief.failed && 'failed',
    durationMs: timed ? Math.max(0, result.brief.at - brief.at) : undefined,
    tokens: usage && { input: usage.input_tokens, output: usage.output_tokens },
    by: last.note.byProvider ? 'provider' : last.note.by,
    copyOf,
    copyRun: note.copyRun,
    repeats,
    repeatsRun: note.repeatsRun,
    retryOf,
    corrected: first.corrected || undefined,
    attempt,
    heading: path && { ...describePath(path), branch: true, question: brief.question },
  };
  return { step, first, result };
}

async function addDescriptions(reader: Reader, steps: readonly ReadStep[]): Promise<void> {
  const writes = steps.filter(({ step }) => step.call && changesThings(step.call));
  const described = await describeWrites(
    reader,
    writes.map(({ first }) => first),
  );
  for (const { step, first } of writes) {
    step.write = described.get(placeKey(first));
    if (step.write?.correction) step.corrected = true;
  }
}

/** A fork that 0.1.0 made marks its last inherited event as a person's, although they only chose where to fork. */
async function unmarkInherited({ database }: Reader, steps: readonly ReadStep[]): Promise<void> {
  const marked = steps.filter(({ step }) => step.by === 'operator');
  if (marked.length === 0) return;
  const runs = await readRuns(database, [...new Set(marked.map(({ first }) => first.runId))]);
  const inheritedThrough = new Map(runs.map(({ id, head }) => [id, head?.forkedFrom?.throughSeq]));
  for (const { step, first } of marked)
    if (step.lastSeq <= (inheritedThrough.get(first.runId) ?? -1)) step.by = undefined;
}

/** In the order of the spans, which must not overlap. */
export async function readSpans(reader: Reader, spans: readonly Span[]): Promise<ReadStep[]> {
  const rows = await reader.database.query<
    [string, number, number, string, string, string, number, boolean, WriteOutcome | null]
  >(
    `select span.id, event.*, exists (
       select from notes where run_id = span.id and seq = event.seq and kind = 'correction' offset 0
     ), case when kind = 'ToolCallRequested' then (select outcome from writes where run_id = span.id and seq = event.seq) end
     from unnest($1::uuid[], $2::int[], $3::int[]) with ordinality as span (id, first, last, nth),
       lateral (
         select seq, "row", kind, note, hash, ${WHOLE_BYTES} from events
         where run_id = span.id and seq >= span.first and seq < coalesce((
           select seq from events where run_id = span.id and seq > span.last
             and "row" <> (select "row" from events where run_id = span.id and seq = span.last)
           order by seq limit 1
         ), 2147483647) order by seq
       ) as event
     order by span.nth, event.seq`,
    [spans.map(({ runId }) => runId), spans.map(({ from }) => from), spans.map(({ through }) => through)],
  );
  const stored = rows.map(([runId, seq, row, kind, note, hash, bytes, corrected]) => ({
    runId,
    seq,
    row,
    kind,
    note: JSON.parse(note) as EventNote,
    hash,
    bytes,
    corrected,
  }));
  const ends = new Map<string, [first: Briefed, last: Briefed]>();
  for (const event of await withBriefs(reader, stored)) {
    const key = `${event.runId} ${event.row}`;
    ends.set(key, [ends.get(key)?.[0] ?? event, event]);
  }
  const writes = new Map(rows.map((row) => [placeKey({ runId: row[0], seq: row[1] }), row[8]]));
  const steps = [...ends.values()].map(([first, last]) => toStep(first, last, writes.get(placeKey(first))));
  await Promise.all([addDescriptions(reader, steps), unmarkInherited(reader, steps)]);
  return steps;
}

/** The steps that start at these places, by `placeKey`. */
export async function readStepsAt(reader: Reader, places: readonly Place[]): Promise<Map<string, ReadStep>> {
  const distinct = new Map(places.map((place) => [placeKey(place), place]));
  const spans = [...distinct.values()].map(({ runId, seq }) => ({ runId, from: seq, through: seq }));
  return new Map((await readSpans(reader, spans)).map((read) => [placeKey(read.first), read]));
}

/** Those of the rows `from` up to `before` that exist. */
export async function readRows(reader: Reader, run: RunRow, from: number, before: number): Promise<ReadStep[]> {
  const last = Math.min(before, run.record.summary.rows) - 1;
  if (last < from) return [];
  const [first, through] = await Promise.all([seqOfRow(reader, run, from), seqOfRow(reader, run, last)]);
  return readSpans(reader, [{ runId: run.id, from: first, through }]);
}
