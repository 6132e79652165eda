/** Batches that finish threads. */
import { z } from 'zod';
import { runItem } from '@/lib/api/runs/runs';
import { wholeNumber, writtenText } from '@/lib/api/vocabulary';
import { BATCH_OUTCOMES } from '@/lib/domain/batches/batch';

const outcome = z.enum(BATCH_OUTCOMES, `must be one of ${BATCH_OUTCOMES.join(', ')}`);

export const batchRunsQuery = z.object({ outcome, from: wholeNumber.default(0) });
/** `count` is how many threads the sender was told would be finished. */
export const confirmBatchBody = z.object({ reason: writtenText, count: z.int('must be a whole number') });

export const batch = z.object({
  id: z.string(),
  at: z.number(),
  /** The run list's query string. */
  filter: z.string(),
  status: z.enum(['preview', 'running', 'done']),
  by: z.string(),
  reason: z.string().nullable(),
  counts: z.partialRecord(outcome, z.number()),
});
export type Batch = z.infer<typeof batch>;

export const batchRunList = z.object({ runs: z.array(runItem), next: z.number().optional() });
export type BatchRunList = z.infer<typeof batchRunList>;
