/** A whole run in a few stretches, and its state at any event. What has been read of a log stays true, so it is read once. */
import type { Outline, StateAt, Stretch } from '@/lib/api/runs/inspect';
import { changesThings } from '@/lib/domain/driving/calls';
import { EMPTY_RECORD, type RunSummary, summarize } from '@/lib/domain/driving/run-record';
import { type EventNote, isFailure } from '@/lib/domain/log/event-note';
import { storeCache } from '@/lib/server/platform/cache';
import { maskFor } from '@/lib/server/visibility/payloads';
import { existingRun, lengthOf, noSuchEvent, type Reader } from '@/lib/server/visibility/shown-events';
import { shownLog } from '@/lib/server/visibility/shown-log';
import { EVENTS_PER_READ, IS_STEP_OF } from './find-steps';

const MOST_STRETCHES = 128;

/** An event's time in SQL. The field comes before the payload, so a large envelope is not read whole. */
export const recordedAt = `extract(epoch from substring(left(envelope, 200) from '"recorded_at":"([^"]+)"')::timestamptz)::float8 * 1000`;

type Mark = 'failures' | 'writes' | 'branches';

interface Read {
  length: number;
  marks: Record<Mark, number[]>;
  times: Map<number, number>;
}

const reads = storeCache<Read>(8_000_000, ({ marks }) => 8000 + 8 * Object.values(marks).flat().length);

async function readThrough({ database }: Reader, id: string, length: number, starts: number[]): Promise<Read> {
  const known = reads(database).get(id);
  const marks = structuredClone(known?.marks ?? { failures: [], writes: [], branches: [] });
  for (let from = known?.length ?? 0; from < length; from += EVENTS_PER_READ) {
    const rows = await database.query<[number, string]>(
      `select seq, note from events where run_id = $1 and seq >= $2 and seq < $3
       and (failed or starts_path or ${IS_STEP_OF.writes}) order by seq`,
      [id, from, Math.min(from + EVENTS_PER_READ, length)],
    );
    for (const [seq, text] of rows) {
      const note: EventNote = JSON.parse(text);
      if (isFailure(note)) marks.failures.push(note.closes ?? seq);
      if (note.call && changesThings(note.call) && note.copyOf === undefined) marks.writes.push(seq);
      if (note.path) marks.branches.push(seq);
    }
  }
  const times = new Map(known?.times);
  const untimed = starts.filter((seq) => !times.has(seq));
  const text = `select wanted, (select ${recordedAt} from events where run_id = $1 and seq = wanted) from unnest($2::int[]) as wanted`;
  for (const [seq, at] of untimed.length > 0 ? await database.query<[number, number]>(text, [id, untimed]) : [])
    times.set(seq, at);
  const read = { length: Math.max(length, known?.length ?? 0), marks, times };
  reads(database).set(id, read);
  return read;
}

export async function runOutline(reader: Reader, id: string): Promise<Outline> {
  const run = await existingRun(reader, id);
  const length = lengthOf(run);
  // A power of two, so that a growing run's stretches seldom move.
  const size = 2 ** Math.max(0, Math.ceil(Math.log2(length / MOST_STRETCHES)));
  const starts = Array.from({ length: Math.ceil(length / size) }, (_, nth) => nth * size);
  const { marks, times } = await readThrough(reader, id, length, starts);
  const stretches = starts.map((seq): Stretch => {
    const at = times.get(seq) ?? run.startedAt;
    const ms = Math.max(0, Math.floor((times.get(seq + size) ?? run.lastAt) - at));
    return { seq, at, ms, writes: 0, failures: 0, branches: 0, opensAt: seq };
  });
  for (const mark of ['branches', 'writes', 'failures'] as const) {
    for (const seq of marks[mark]) {
      const stretch = stretches[Math.floor(seq / size)];
      if (stretch && stretch[mark]++ === 0) stretch.opensAt = seq;
    }
  }
  return { size, stretches };
}

/** Folds on from the summary that the search index keeps at the start of each chunk. */
export async function stateAt(reader: Reader, id: string, seq: number): Promise<StateAt> {
  if (seq >= lengthOf(await existingRun(reader, id))) throw noSuchEvent(seq);
  const [[first, before] = [0, null]] = await reader.database.query<[number, string | null]>(
    'select first_seq, before from search_chunks where run_id = $1 and first_seq <= $2 order by part desc limit 1',
    [id, seq],
  );
  let summary: RunSummary = before ? JSON.parse(before) : EMPTY_RECORD.summary;
  let at = 0;
  const mask = await maskFor(reader, id);
  for await (const { envelope, note } of shownLog(reader.database, { runId: id, mask, from: first, before: seq + 1 })) {
    summary = summarize(summary, envelope, note);
    at = Date.parse(envelope.recorded_at);
  }
  const { fold, modelCalls, writes, failures } = summary;
  const tokens = { input: fold.usage.input_tokens, output: fold.usage.output_tokens };
  return {
    seq,
    row: summary.rows - 1,
    at,
    status: fold.status,
    openCall: fold.open?.seq,
    modelCalls,
    writes,
    failures,
    tokens,
  };
}
