/** When a worker should continue a run. A parked run is not due, unless it is at a question whose time is up. */

import { CAUSES, type Cause } from './causes';
import type { RunRecord } from './run-record';
import { causeOf, leaseIsLive } from './run-state';

/** A driver waits out a sleep this short. For a longer one it lets go, and a worker takes over. */
export const SHORT_SLEEP_MS = 5000;

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 600_000;

/** Since when the run could go on, if it can. */
export function dueSince({ summary }: RunRecord, cause: Cause): number | undefined {
  if (cause === 'sleep_or_signal') return summary.fold.status === 'sleeping' ? summary.wakeAt : undefined;
  if (cause === 'suspended') return summary.answerBy;
  return CAUSES[cause].resumable && summary.progressAt;
}

/** The run is at a question that can no longer be answered. */
export function isPastDeadline({ summary }: RunRecord, now: number): boolean {
  return summary.fold.status === 'suspended' && summary.answerBy !== undefined && summary.answerBy <= now;
}

/**
 * The earliest that `root` may be continued, for a run of its family that has been due since `since`. An attempt that
 * began after that and got nowhere is followed by a pause, which doubles each time. While something else holds the run
 * up, it is only the time to look again.
 */
export function wakeAt(root: RunRecord, since: number, now: number): number {
  const { attempt, lease } = root;
  const cause = causeOf(root, now);
  if (leaseIsLive(root, now)) return now + FIRST_PAUSE_MS;
  const needsPerson = CAUSES[cause].state === 'parked' ? !isPastDeadline(root, now) : cause === 'set_aside';
  if (needsPerson) return now + LONGEST_PAUSE_MS;
  if (!attempt || attempt.openedAt < since) return since;
  const pause = Math.min(FIRST_PAUSE_MS * 2 ** (attempt.triesWithoutProgress ?? 0), LONGEST_PAUSE_MS);
  return (attempt.end?.at ?? lease?.expiresAt ?? 0) + pause;
}
