/** When a worker should continue a run. A parked run is never due: a person must go first. */

import { CAUSES, type Cause } from './causes';
import type { RunRecord } from './run-record';
import { leaseIsLive } from './run-state';

/** A driver waits out a sleep this short. For a longer one it lets go, and a worker takes over. */
export const SHORT_SLEEP_MS = 5000;

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 600_000;

/** Since when the run could go on, if it can. */
export function dueSince({ summary }: RunRecord, cause: Cause): number | undefined {
  if (cause === 'sleep_or_signal') return summary.fold.status === 'sleeping' ? summary.wakeAt : undefined;
  return CAUSES[cause].resumable && summary.progressAt;
}

/**
 * Whether to continue `root` now, for a run of its family that has been due since `since`. An attempt that began after
 * that and got nowhere is followed by a pause, which doubles each time.
 */
export function shouldWake(root: RunRecord, since: number, now: number): boolean {
  const { attempt, lease } = root;
  if (since > now || leaseIsLive(root, now)) return false;
  if (!attempt || attempt.openedAt < since) return true;
  const pause = Math.min(FIRST_PAUSE_MS * 2 ** (attempt.triesWithoutProgress ?? 0), LONGEST_PAUSE_MS);
  return now >= (attempt.end?.at ?? lease?.expiresAt ?? 0) + pause;
}
