/** Where a write stands, as people are told. One that may not have happened never reads as done, nor one that may have as failed. */
import type { StepOutcome } from './step-outcome';

export const STANDING_WORDS = {
  done: 'went through',
  failed: 'failed',
  running: 'running',
  /** It has no result, and a person or the agent can still give it one. */
  unconfirmed: 'unconfirmed',
  unknown: 'outcome unknown',
  held: 'held before sending',
  unsent: 'not sent',
  /** A person said that it is the same as an earlier write. */
  same: 'given the earlier write’s result',
} as const;
export type Standing = keyof typeof STANDING_WORDS;

export function standingOf(outcome: StepOutcome, run: { closed: boolean; driven: boolean }): Standing {
  if (outcome === 'open') return run.closed ? 'unknown' : run.driven ? 'running' : 'unconfirmed';
  return outcome === 'ok' || outcome === 'answer' ? 'done' : outcome;
}
