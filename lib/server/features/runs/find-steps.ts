/**
 * Finds steps anywhere in one run. A kind of step is found by its columns. Text is looked for only in the chunks that
 * the search index says hold its words, and in the events that the index has not reached.
 */

import type { FindQuery, FoundSteps } from '@/lib/api/runs/inspect';
import type { StepFilter } from '@/lib/api/runs/paging';
import { addRange, type Ranges } from '@/lib/domain/driving/ranges';
import { textsOf } from '@/lib/domain/search/event-texts';
import { type Excerpt, excerptOf, holdsAll, readQuery, type SearchQuery } from '@/lib/domain/search/search-text';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { WHOLE_BYTES } from '@/lib/server/ledger/stored-prompts';
import { batchesOf } from '@/lib/server/visibility/event-briefs';
import { existingRun, lengthOf, type Reader, shownEvents } from '@/lib/server/visibility/shown-events';
import { branchWrites } from './lanes';
import { runMarks } from './marks';
import { EVENTS_PER_READ, readStepsAt } from './steps';
import { markedSteps } from './timeline';

/** Of one read of payloads, and of all the reads of one request. */
const TEXT_EVENTS = { read: 128, request: 4096 };

/** Each kind of step, as a condition on `events`. */
const IS_STEP_OF: Record<StepFilter, string> = {
  writes: `call in ('write', 'idempotent')`,
  failures: 'failed',
  reads: `call = 'read'`,
  model: `call = 'model'`,
  branches: 'starts_path',
  people: `written_by = 'operator'`,
};

/** The first `seq` of an event's step. */
const STEP = 'coalesce(closes, seq)';
const IN_RANGE = `run_id = $1 and seq between $2 and $3 and kind <> 'RunRedriven'`;

async function likelyRanges(
  { database }: Reader,
  id: string,
  length: number,
  { codes, startCodes }: SearchQuery,
): Promise<Ranges> {
  if (codes.length === 0) return [];
  // Read first: the index can only have grown by the time its chunks are.
  const [[indexed] = [0]] = await database.query<[number]>('select length from search_runs where run_id = $1', [id]);
  const chunks = await database.query<[number, number]>(
    `select first_seq, last_seq from (select * from search_chunks where run_id = $1 offset 0) as own
     where terms @> $2::int[] or terms @> $3::int[]`,
    [id, codes, startCodes.length > 0 ? startCodes : codes],
  );
  return [...chunks, [indexed, length] as const].reduce<Ranges>(
    (ranges, [first, last]) => addRange(ranges, first, last),
    [],
  );
}

/** Gives the steps of one kind that have an event in a range. */
type StepsIn = (range: Ranges[number]) => Promise<number[]>;

/** No column shows a workflow's failed ending, or that a branch went on to write. */
async function unflaggedSteps(reader: Reader, run: RunRow, only: StepFilter | undefined): Promise<number[]> {
  if (only === 'failures') return (await runMarks(reader, run)).failures;
  return only === 'writes' ? [...(await branchWrites(reader, run)).keys()] : [];
}

async function stepsOfKind(reader: Reader, run: RunRow, only: StepFilter | undefined): Promise<StepsIn> {
  const text = `select ${STEP} from events where ${IN_RANGE} and ${only ? IS_STEP_OF[only] : 'true'}`;
  const unflagged = await unflaggedSteps(reader, run, only);
  return async ([first, last]) => {
    const flagged = (await reader.database.query<[number]>(text, [run.id, first, last])).flat();
    return [...flagged, ...unflagged.filter((seq) => seq >= first && seq <= last)].sort((a, b) => a - b);
  };
}

async function stepsWithText(
  reader: Reader,
  runId: string,
  [first, last]: Ranges[number],
  query: SearchQuery,
  only: StepsIn | undefined,
): Promise<[number, Excerpt | undefined][]> {
  const ofKind = only && new Set(await only([first - 1, last + 1]));
  const rows = await reader.database.query<[number, number, number]>(
    `select seq, ${STEP}, ${WHOLE_BYTES} from events where ${IN_RANGE} order by seq`,
    [runId, first, last],
  );
  const events = rows.flatMap(([seq, step, bytes]) => (!ofKind || ofKind.has(step) ? { runId, seq, step, bytes } : []));
  const found: [number, Excerpt | undefined][] = [];
  for (const batch of batchesOf(events)) {
    const texts = (await shownEvents(reader, batch)).map(({ json }) => textsOf(json));
    for (const [at, { step }] of batch.entries()) {
      const own = texts[at] ?? [];
      if (holdsAll(own, query)) found.push([step, excerptOf(own, query)]);
    }
  }
  return found;
}

function slices(ranges: Ranges, from: number, through: number, size: number): Ranges {
  return ranges.flatMap(([first, last]) => {
    const [start, end] = [Math.max(first, from), Math.min(last, through)];
    const length = Math.max(0, Math.ceil((end - start + 1) / size));
    return Array.from(
      { length },
      (_, nth) => [start + nth * size, Math.min(end, start + (nth + 1) * size - 1)] as const,
    );
  });
}

export async function findSteps(
  reader: Reader,
  id: string,
  { q, only, after = -1, before, limit, attempt }: FindQuery,
): Promise<FoundSteps> {
  const run = await existingRun(reader, id);
  const [length, backwards] = [lengthOf(run), before !== undefined];
  const query = q === undefined ? undefined : readQuery(q);
  const ranges = query ? await likelyRanges(reader, id, length, query) : [[0, length] as const];
  const ahead = slices(
    ranges,
    after + 1,
    Math.min(before ?? length, length - 1),
    query ? TEXT_EVENTS.read : EVENTS_PER_READ,
  );

  const stepsIn = await stepsOfKind(reader, run, only);
  const found = new Map<number, Excerpt | undefined>();
  let next: number | undefined;
  for (const [nth, slice] of (backwards ? ahead.toReversed() : ahead).entries()) {
    const hits = query
      ? await stepsWithText(reader, id, slice, query, only && stepsIn)
      : (await stepsIn(slice)).map((seq) => [seq, undefined] as const);
    for (const [seq, excerpt] of backwards ? hits.toReversed() : hits) {
      if (seq > after && seq < (before ?? length) && !found.has(seq)) found.set(seq, excerpt);
    }
    if (found.size > limit) {
      next = [...found.keys()][limit - 1];
      break;
    }
    if (query && (nth + 1) * TEXT_EVENTS.read >= TEXT_EVENTS.request && nth + 1 < ahead.length) {
      // A step that straddles the edge is looked at again, unless it has been found.
      next = backwards ? Math.min(slice[0], ...found.keys()) : Math.max(slice[1] - 1, ...found.keys());
      break;
    }
  }
  const places = [...found.keys()].slice(0, limit).map((seq) => ({ runId: id, seq }));
  const steps = await markedSteps(reader, run, [...(await readStepsAt(reader, places)).values()], attempt);
  return { steps: steps.map((step) => ({ ...step, excerpt: found.get(step.seq) })), next };
}
