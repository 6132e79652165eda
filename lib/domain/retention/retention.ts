/** What a project's retention policy does, and which threads it may finish. */
import { batchOutcome } from '@/lib/domain/batches/batch';
import type { RunRecord } from '@/lib/domain/driving/run-record';
import { causeOf } from '@/lib/domain/driving/run-state';

/** Null is never. */
export interface Periods {
  finishIdleDays: number | null;
  eraseClosedDays: number | null;
}

export const OFF: Periods = { finishIdleDays: null, eraseClosedDays: null };

export const MOST_DAYS = 36_500;

export const daysBefore = (now: number, days: number): number => now - days * 86_400_000;

/**
 * For a run at rest that appended its last event at `lastAt`. It is `due` if it is a thread that has not stirred since
 * `before`, and `kept` if it is that old too, but stopped in the middle of a turn or is owed a result.
 */
export function idleVerdict(
  record: RunRecord,
  lastAt: number,
  before: number,
  now: number,
): 'due' | 'kept' | undefined {
  const { summary, attempt } = record;
  // A replay appends nothing, so only its attempt shows that the thread is in use.
  if (!summary.thread || Math.max(lastAt, attempt?.openedAt ?? 0) >= before) return undefined;
  if (causeOf(record, now) !== 'at_rest') return undefined;
  return batchOutcome(record, now) === 'ready' ? 'due' : 'kept';
}
