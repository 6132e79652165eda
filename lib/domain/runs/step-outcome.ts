/** How a call ended, as people are told. The log closes some writes with a failure that is not one, so their rows decide. */
import type { EventNote } from '@/lib/domain/log/event-note';
import type { WriteOutcome } from '@/lib/domain/writes/outcome';

/** `open` has no completion yet. `unknown` has one that says it failed, although nothing shows that. */
export const STEP_OUTCOMES = ['open', 'ok', 'answer', 'failed', 'held', 'unsent', 'unknown'] as const;
export type StepOutcome = (typeof STEP_OUTCOMES)[number];

export function stepOutcome(completion: EventNote | undefined, write: WriteOutcome | undefined): StepOutcome {
  if (write === 'held') return 'held';
  if (write === 'released' || write === 'refused' || completion?.unsent) return 'unsent';
  const inDoubt = write === 'unknown' || write === 'superseded' || completion?.doubt;
  return completion?.outcome === 'failed' && inDoubt ? 'unknown' : (completion?.outcome ?? 'open');
}

/** The write has not reached its provider from this step. */
export const isUnsent = (outcome: string | undefined): boolean => outcome === 'held' || outcome === 'unsent';

/** The rows of the writes whose steps are so. */
export const UNSENT_WRITES: readonly WriteOutcome[] = ['held', 'released', 'refused', 'same'];

/** The run cannot pass the call as it stands. */
export const isPending = (outcome: string | undefined): boolean => outcome === 'open' || outcome === 'held';
