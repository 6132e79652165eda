/** A run's attempts. The latest is in the run's record, and the earlier ones in their own table. */
import { ATTEMPTS_PER_PAGE } from '@/lib/api/runs/paging';
import type { AttemptItem, AttemptPage } from '@/lib/api/runs/timeline';
import type { Attempt } from '@/lib/domain/driving/attempts';
import { leaseIsLive } from '@/lib/domain/driving/run-state';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { existingRun, type Reader } from '@/lib/server/visibility/shown-events';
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
  return leaseIsLive(run.record, Date.now()) ? 'running' : 'lapsed';
}

const firstFresh = ({ pickedUp, from }: Attempt): number => pickedUp ?? from;

export async function attemptPage(reader: Reader, id: string, from: number): Promise<AttemptPage> {
  const run = await existingRun(reader, id);
  const numbers = Array.from({ length: ATTEMPTS_PER_PAGE }, (_, at) => from + at);
  const attempts = [...(await readAttempts(reader, run, numbers)).values()];
  const rows = await rowsOf(
    reader,
    id,
    attempts.flatMap((attempt) => [firstFresh(attempt), ...attempt.replayed.flat()]),
  );
  const rowOf = (seq: number): number => rows.get(seq) ?? 0;

  const toItem = (attempt: Attempt): AttemptItem => {
    // The head, in row 0, is no step of any attempt.
    const replayed = attempt.replayed.reduce(
      (sum, [first, last]) => sum + rowOf(last) - Math.max(rowOf(first), 1) + 1,
      0,
    );
    const others = Math.max(0, attempt.steps - replayed);
    return {
      number: attempt.number,
      by: attempt.by,
      openedAt: attempt.openedAt,
      replayed,
      pickedUp: attempt.pickedUp,
      fresh: attempt.pickedUp === undefined ? others : Math.max(0, others - 1),
      freshRow: others > 0 ? rows.get(firstFresh(attempt)) : undefined,
      forkedAt: attempt.fork?.at,
      irregular: attempt.irregular === true,
      ending: endingOf(attempt, run),
    };
  };
  return { attempts: attempts.map(toItem) };
}
