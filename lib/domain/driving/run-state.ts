/** A run's state for people: the fold, the lease and the last attempt taken together. */

import { isTerminal, isWaiting } from '@/lib/domain/log/fold';
import { changesThings } from './calls';
import type { RunRecord } from './run-record';

export const RUN_STATES = ['parked', 'blocked', 'stalled', 'in_flight', 'waiting', 'idle', 'closed'] as const;
export type RunState = (typeof RUN_STATES)[number];

export const NEEDS_A_PERSON: readonly RunState[] = ['parked', 'blocked', 'stalled'];

export const STATE_OF = {
  closed: 'closed',
  driven: 'in_flight',
  untrusted_write: 'parked',
  unsafe_to_retry: 'parked',
  key_expired: 'parked',
  escalated: 'parked',
  held: 'parked',
  write_on_branch: 'parked',
  suspended: 'parked',
  over_budget: 'parked',
  untrusted_read: 'blocked',
  failed_call: 'blocked',
  code_changed: 'blocked',
  open_call: 'stalled',
  driver_died: 'stalled',
  resolved: 'stalled',
  released: 'stalled',
  sleep_or_signal: 'waiting',
  branches: 'waiting',
  at_rest: 'idle',
} as const satisfies Record<string, RunState>;

/** Why a run is in its state. */
export type Cause = keyof typeof STATE_OF;

export const CAUSE_WORDS: Record<Cause, string> = {
  closed: 'The run has ended.',
  driven: 'An agent is running it now.',
  untrusted_write: 'Only a person may confirm this tool’s result.',
  unsafe_to_retry: 'Nobody knows how the call ended, and it is not safe to send again.',
  key_expired: 'Nobody knows how the call ended, and the provider may have forgotten its key.',
  escalated: 'An operator has escalated it, so it is not sent again.',
  held: 'It has not been sent, and waits for a person’s decision.',
  released: 'A person has let it be sent. The next invoke sends it.',
  write_on_branch: 'Nobody knows how the call ended, and the agent cannot pass it until a person says.',
  suspended: 'The run is waiting for a person’s answer.',
  over_budget: 'The run has used up its budget.',
  untrusted_read: 'This tool’s declaration does not let the agent report its result.',
  failed_call: 'A call never returned, and new turns are refused until it is closed.',
  code_changed: 'Its code has changed, and no longer asks for the steps that it recorded.',
  branches: 'The run is waiting for its branches.',
  open_call: 'A call has no result. The next invoke runs it again, under the same key.',
  driver_died: 'The agent stopped between steps. The next invoke continues from there.',
  resolved: 'A person’s answer is recorded. The next invoke continues from there.',
  sleep_or_signal: 'The run is waiting for a timer or a signal.',
  at_rest: 'Nothing is running, and nothing is owed.',
};

export function leaseIsLive({ lease }: RunRecord, now: number): boolean {
  return lease !== undefined && now < lease.expiresAt;
}

/** The stock client only ever follows a thread's first path. */
export function isOnBranch({ summary }: RunRecord, seq: number): boolean {
  return summary.thread === true && seq >= (summary.firstBranch ?? Number.POSITIVE_INFINITY);
}

/** The last attempt came for something else than the call that is open at `seq`, and could not pass it. */
export function wasTurnedAway({ attempt }: RunRecord, seq: number): boolean {
  return attempt?.end?.how === 'released' && attempt.from > seq && attempt.pickedUp === undefined;
}

/** The open write has had no go-ahead, so it has certainly not been sent. */
export function isUnsent({ openPolicy }: RunRecord): boolean {
  return openPolicy === 'held' || openPolicy === 'released';
}

/** When a stalled write must be looked at again, because it may by then be too late to send it again. */
export function parksAt({ summary, sending }: RunRecord, cause: Cause): number | undefined {
  return cause === 'open_call' && summary.fold.open?.call === 'write' ? (sending?.resendUntil ?? 0) : undefined;
}

function openCallCause(record: RunRecord, open: NonNullable<RunRecord['summary']['fold']['open']>): Cause {
  const { openPolicy, summary } = record;
  if (changesThings(open.call)) {
    if (openPolicy === 'untrusted') return 'untrusted_write';
    if (openPolicy) return openPolicy === 'park' ? 'unsafe_to_retry' : openPolicy;
    if (open.call === 'write' && !summary.clientDriven) return 'unsafe_to_retry';
    return isOnBranch(record, open.seq) ? 'write_on_branch' : 'open_call';
  }
  if (openPolicy === 'untrusted') return 'untrusted_read';
  return summary.thread && wasTurnedAway(record, open.seq) ? 'failed_call' : 'open_call';
}

export function causeOf(record: RunRecord, now: number): Cause {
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
  if (summary.byPerson === nextSeq - 1 && !(attempt && attempt.from === nextSeq && attempt.steps > 0))
    return 'resolved';
  // Only a conversation rests between turns. A workflow or an agent that has not ended still has work to do.
  if (summary.progressAt !== undefined && !summary.thread) return 'driver_died';
  const finished = attempt?.end?.how === 'released' || summary.lastAnswer === nextSeq - 2;
  return finished ? 'at_rest' : 'driver_died';
}

export function runState(record: RunRecord, now: number): RunState {
  return STATE_OF[causeOf(record, now)];
}
