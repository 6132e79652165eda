import type { Batch } from '@/lib/api/batches/batches';
import { countOf, formatCount } from '@/lib/client/format';
import { BATCH_OUTCOMES, type BatchOutcome } from '@/lib/domain/batches/batch';

/** What follows a count of one and of many, and what happens to such a run. */
export const OUTCOME_WORDS: Record<BatchOutcome, [one: string, many: string, meaning: string]> = {
  ready: ['can finish', 'can finish', 'Each records its last reply as its final output, and takes no more turns.'],
  finished: ['finished', 'finished', 'Each recorded its last reply as its final output.'],
  woke: [
    'woke and was skipped',
    'woke and were skipped',
    'An agent came back to it after the preview, so it stays open.',
  ],
  failed: ['failed', 'failed', 'The server could not record the ending. Its log has the cause.'],
  open_write: [
    'has an open write',
    'have an open write',
    'Left open: someone must first say what happened to the write.',
  ],
  open_call: ['has an open call', 'have an open call', 'Left open: a model call or a read never returned.'],
  running: ['is running', 'are running', 'Left open: an agent was running it.'],
  waiting: [
    'is waiting',
    'are waiting',
    'Left open: it waits for an answer, a timer, its branches or a larger budget.',
  ],
  unfinished: [
    'stopped part way',
    'stopped part way',
    'Left open: its agent stopped before the end, and may still owe something.',
  ],
  closed: ['is already closed', 'are already closed', 'There is nothing to do.'],
};

export function outcomesOf({ counts }: Batch): BatchOutcome[] {
  return BATCH_OUTCOMES.filter((outcome) => counts[outcome]);
}

/** "4 have an open write". */
export function outcomeLine({ counts, status }: Batch, outcome: BatchOutcome): string {
  const [one, many] = OUTCOME_WORDS[outcome];
  const count = counts[outcome] ?? 0;
  return outcome === 'ready' && status === 'running' ? `${formatCount(count)} to go` : countOf(count, one, many);
}
