/** What becomes of each run in a batch that finishes threads. Only a `ready` run is ever touched. */
import { changesThings } from '@/lib/domain/driving/calls';
import type { RunRecord } from '@/lib/domain/driving/run-record';
import { runState, stoppedMidTurn } from '@/lib/domain/driving/run-state';

export const BATCH_OUTCOMES = [
  'ready',
  'finished',
  'woke',
  'failed',
  'open_write',
  'open_call',
  'running',
  'waiting',
  'unfinished',
  'closed',
] as const;
export type BatchOutcome = (typeof BATCH_OUTCOMES)[number];

export function batchOutcome(record: RunRecord, now: number): BatchOutcome {
  const { open, status } = record.summary.fold;
  const state = runState(record, now);
  if (state === 'closed') return 'closed';
  if (state === 'in_flight') return 'running';
  if (open) return changesThings(open.call) ? 'open_write' : 'open_call';
  if (status !== 'running' || state === 'waiting') return 'waiting';
  return state === 'idle' && !stoppedMidTurn(record) ? 'ready' : 'unfinished';
}
