/** A whole run in a few stretches, and its state at any event. */
import type { Outline, StateAt, Stretch } from '@/lib/api/runs/inspect';
import { EMPTY_RECORD, type RunSummary, summarize } from '@/lib/domain/driving/run-record';
import { storeCache } from '@/lib/server/platform/cache';
import { maskFor } from '@/lib/server/visibility/payloads';
import { existingRun, lengthOf, noSuchEvent, type Reader } from '@/lib/server/visibility/shown-events';
import { shownLog } from '@/lib/server/visibility/shown-log';
import { branchWork, branchWrites } from './lanes';
import { runMarks } from './marks';

const MOST_STRETCHES = 128;

/** An event's time in SQL. The field comes before the payload, so a large envelope is not read whole. */
export const recordedAt = `extract(epoch from substring(left(envelope, 200) from '"recorded_at":"([^"]+)"')::timestamptz)::float8 * 1000`;

const knownTimes = storeCache<Map<number, number>>(8_000_000, ({ size }) => 200 + 40 * size);

async function timesOf({ database }: Reader, id: string, seqs: number[]): Promise<Map<number, number>> {
  const times = new Map(knownTimes(database).get(id));
  const untimed = seqs.filter((seq) => !times.has(seq));
  const text = `select wanted, (select ${recordedAt} from events where run_id = $1 and seq = wanted) from unnest($2::int[]) as wanted`;
  for (const [seq, at] of untimed.length > 0 ? await database.query<[number, number]>(text, [id, untimed]) : [])
    times.set(seq, at);
  knownTimes(database).set(id, times);
  return times;
}

export async function runOutline(reader: Reader, id: string): Promise<Outline> {
  const run = await existingRun(reader, id);
  const length = lengthOf(run);
  // A power of two, so that a growing run's stretches seldom move.
  const size = 2 ** Math.max(0, Math.ceil(Math.log2(length / MOST_STRETCHES)));
  const starts = Array.from({ length: Math.ceil(length / size) }, (_, nth) => nth * size);
  const times = await timesOf(reader, id, starts);
  const { failures, writes, paths } = await runMarks(reader, run);
  const inBranches = [...(await branchWrites(reader, run))].flatMap(([seq, own]) =>
    Array<number>(own.writes).fill(seq),
  );
  const marks = {
    failures,
    writes: [...writes, ...inBranches].sort((a, b) => a - b),
    branches: paths.map(({ seq }) => seq),
  };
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
  const run = await existingRun(reader, id);
  if (seq >= lengthOf(run)) throw noSuchEvent(seq);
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
  const { fold, modelCalls } = summary;
  // A branch's work counts from the step that starts it.
  const begun = [...(await branchWork(reader, run))].flatMap(([start, counts]) => (start <= seq ? counts : []));
  const total = (count: 'writes' | 'failures'): number => begun.reduce((sum, own) => sum + own[count], summary[count]);
  const tokens = { input: fold.usage.input_tokens, output: fold.usage.output_tokens };
  return {
    seq,
    row: summary.rows - 1,
    at,
    status: fold.status,
    openCall: fold.open?.seq,
    modelCalls,
    writes: total('writes'),
    failures: total('failures'),
    tokens,
  };
}
