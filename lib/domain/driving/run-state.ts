/** A run's state for people: the fold, the lease and the last attempt taken together. */

import { isTerminal, isWaiting } from '@/lib/domain/log/fold';
import { changesThings } from './calls';
import { CAUSES, type Cause, type RunState } from './causes';
import type { RunRecord } from './run-record';

export function leaseIsLive({ lease }: RunRecord, now: number): boolean {
  return lease !== undefined && now < lease.expiresAt;
}

/**
 * One death may be anyone's doing. After more, a worker runs it alone, so that it takes no other run with it, and so
 * that a run which only happened to be beside the culprit gets past. If it dies alone too, it is set aside.
 */
export const DEATHS = { alone: 2, setAside: 4 };

export const deathsOf = ({ attempt }: RunRecord): number => attempt?.end?.deaths ?? 0;

/** The stock client only ever follows a thread's first path. */
export function isOnLaterPath({ summary }: RunRecord, seq: number): boolean {
  return summary.thread === true && seq >= (summary.firstPathEnd ?? Number.POSITIVE_INFINITY);
}

/** The last attempt came for something else than the call that is open at `seq`, and could not pass it. */
export function wasTurnedAway({ attempt }: RunRecord, seq: number): boolean {
  return attempt?.end?.how === 'released' && attempt.from > seq && attempt.pickedUp === undefined;
}

/** A thread whose last turn was not answered, or that has yet to be given a result that a person recorded. */
export function stoppedMidTurn({ summary, attempt, turns }: RunRecord): boolean {
  const { thread, lastAnswer, fold } = summary;
  if (!thread || fold.nextSeq <= 1) return false;
  const lastCall = fold.nextSeq - 2;
  // A stock client lets go in the same way after an error, so its turn must have ended on the model's answer.
  const { restsOn = -1, from = 0, end } = attempt ?? {};
  const endedWell =
    end?.answered && ((restsOn === lastAnswer && from <= restsOn) || (end.bySdk && restsOn === lastCall));
  return !(lastAnswer === lastCall || endedWell) || turns.resolved.some(({ received }) => !received);
}

/** The open write has had no go-ahead, so it has certainly not been sent. */
export function isUnsent({ openPolicy }: RunRecord): boolean {
  return openPolicy === 'held' || openPolicy === 'released';
}

/** When a stalled write must be looked at again, because it may by then be too late to send it again. */
export function parksAt({ summary, sending }: RunRecord, cause: Cause): number | undefined {
  const mayBeResent = cause === 'open_call' || (cause === 'set_aside' && sending !== undefined);
  return mayBeResent && summary.fold.open?.call === 'write' ? (sending?.resendUntil ?? 0) : undefined;
}

function openCallCause(record: RunRecord, open: NonNullable<RunRecord['summary']['fold']['open']>): Cause {
  const { openPolicy, summary } = record;
  if (changesThings(open.call)) {
    if (openPolicy === 'untrusted') return 'untrusted_write';
    if (openPolicy) return openPolicy === 'park' ? 'unsafe_to_retry' : openPolicy;
    if (open.call === 'write' && !summary.clientDriven) return 'unsafe_to_retry';
    // An invoke whose prompt has changed, even by a date, never comes back to the call.
    const outOfReach = isOnLaterPath(record, open.seq) || (summary.thread && wasTurnedAway(record, open.seq));
    return outOfReach ? 'write_on_branch' : 'open_call';
  }
  if (openPolicy === 'untrusted') return 'untrusted_read';
  return summary.thread && wasTurnedAway(record, open.seq) ? 'failed_call' : 'open_call';
}

function causeUnlessSetAside(record: RunRecord, now: number): Cause {
  const { attempt, summary } = record;
  const { status, open, nextSeq } = summary.fold;
  if (isTerminal(status)) return 'closed';
  // A driver that has recorded a wait is not working, whether or not it has let go of its lease.
  const mismatch = attempt?.end?.mismatch;
  if (isWaiting(status) && !open && !(mismatch && status === 'sleeping')) {
    if (status === 'budget_exceeded') return 'over_budget';
    return status === 'suspended' && !summary.awaitsSignal ? 'suspended' : 'sleep_or_signal';
  }
  if (record.openPolicy === 'held') return 'held';
  if (leaseIsLive(record, now)) return 'driven';
  if (open && (!mismatch || changesThings(open.call))) return openCallCause(record, open);
  if (mismatch) return 'code_changed';
  if (attempt?.end?.forBranches) return 'branches';
  if (summary.guarded === 'settled') return 'at_rest';
  if (summary.byPerson === nextSeq - 1 && !(attempt && attempt.from === nextSeq && attempt.steps > 0))
    return 'resolved';
  // Only a conversation rests between turns. A workflow or an agent that has not ended still has work to do.
  if (summary.progressAt !== undefined && !summary.thread) return 'driver_died';
  const finished = attempt?.end?.how === 'released' || summary.lastAnswer === nextSeq - 2;
  return finished ? 'at_rest' : 'driver_died';
}

export function causeOf(record: RunRecord, now: number): Cause {
  const cause = causeUnlessSetAside(record, now);
  return CAUSES[cause].resumable && deathsOf(record) >= DEATHS.setAside ? 'set_aside' : cause;
}

export function runState(record: RunRecord, now: number): RunState {
  return CAUSES[causeOf(record, now)].state;
}
