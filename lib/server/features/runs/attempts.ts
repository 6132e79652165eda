/** A run's attempts. The latest is in the run's record, and the earlier ones in their own table. */

import { ATTEMPTS_PER_PAGE } from '@/lib/api/runs/paging';
import type { AttemptItem, AttemptPage } from '@/lib/api/runs/timeline';
import type { Attempt } from '@/lib/domain/driving/attempts';
import { describePath } from '@/lib/domain/driving/paths';
import { leaseIsLive } from '@/lib/domain/driving/run-state';
import { UNSENT_WRITES } from '@/lib/domain/runs/step-outcome';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { storeTime } from '@/lib/server/platform/clock';
import { existingRun, type Reader } from '@/lib/server/visibility/shown-events';
import { runMarks } from './marks';
import { rowsOf } from './steps';

/** Those of these attempts that the run has had, in order and by number. */
export async function readAttempts(
  { database }: Reader,
  run: RunRow,
  numbers: readonly number[],
): Promise<Map<number, Attempt>> {
  const latest = run.record.attempt;
  const earlier = [...new Set(numbers)].filter((number) => number < (latest?.number ?? 0));
  const stored = await database.query<[string]>(
    'select attempt from attempts where run_id = $1 and number = any($2::int[]) order by number',
    [run.id, earlier],
  );
  const attempts = stored.map(([text]): Attempt => JSON.parse(text));
  if (latest && numbers.includes(latest.number)) attempts.push(latest);
  return new Map(attempts.map((attempt) => [attempt.number, attempt]));
}

function endingOf({ end }: Attempt, run: RunRow): AttemptItem['ending'] {
  if (end) return end.answered ? 'answered' : end.how;
  return leaseIsLive(run.record, storeTime()) ? 'running' : 'lapsed';
}

const firstFresh = ({ pickedUp, from }: Attempt): number => pickedUp ?? from;

async function unsentWrites({ database }: Reader, id: string): Promise<number[]> {
  const rows = await database.query<[number]>(
    'select seq from writes where run_id = $1 and outcome = any($2::text[])',
    [id, UNSENT_WRITES],
  );
  return rows.flat();
}

export async function attemptPage(reader: Reader, id: string, from: number): Promise<AttemptPage> {
  const run = await existingRun(reader, id);
  const numbers = Array.from({ length: ATTEMPTS_PER_PAGE + 1 }, (_, at) => from + at);
  // With the one after the page, whose start is where the last of them ends.
  const read = await readAttempts(reader, run, numbers);
  const attempts = [...read.values()].filter(({ number }) => number < from + ATTEMPTS_PER_PAGE);
  const { laterPaths, copies: copiedWrites } = run.record.summary;
  const { paths = [], copies = [] } = laterPaths + copiedWrites > 0 ? await runMarks(reader, run) : {};
  const endOf = ({ number }: Attempt): number => read.get(number + 1)?.from ?? Number.POSITIVE_INFINITY;
  const startOf = (attempt: Attempt): (typeof paths)[number] | undefined =>
    paths.findLast(({ seq }) => seq >= attempt.from && seq < endOf(attempt));
  const unsent = await unsentWrites(reader, id);
  const rows = await rowsOf(
    reader,
    id,
    attempts.flatMap((attempt) => [
      firstFresh(attempt),
      attempt.from,
      startOf(attempt)?.seq ?? 0,
      ...attempt.replayed.flat(),
    ]),
  );
  const rowOf = (seq: number): number => rows.get(seq) ?? 0;

  const toItem = (attempt: Attempt): AttemptItem => {
    // The head, in row 0, is no step of any attempt.
    const replayed = attempt.replayed.reduce(
      (sum, [first, last]) => sum + rowOf(last) - Math.max(rowOf(first), 1) + 1,
      0,
    );
    const others = Math.max(0, attempt.steps - replayed);
    const fresh = attempt.pickedUp === undefined ? others : Math.max(0, others - 1);
    const countFrom = (first: number, seqs: number[]): number =>
      seqs.filter((seq) => seq >= first && seq < endOf(attempt)).length;
    const start = startOf(attempt);
    const path = start && describePath(start.path);
    const forked =
      start && path?.diverged
        ? fresh - (rowOf(start.seq) - rowOf(attempt.from)) - countFrom(start.seq, [...copies, ...unsent])
        : 0;
    return {
      number: attempt.number,
      by: attempt.by,
      openedAt: attempt.openedAt,
      replayed,
      pickedUp: attempt.pickedUp,
      fresh,
      copied: countFrom(attempt.from, copies),
      unsent: countFrom(attempt.from, unsent),
      forked: Math.max(0, forked),
      path,
      freshRow: others > 0 ? rows.get(firstFresh(attempt)) : undefined,
      forkedAt: attempt.fork?.at,
      irregular: attempt.irregular === true,
      ending: endingOf(attempt, run),
    };
  };
  return { attempts: attempts.map(toItem) };
}
