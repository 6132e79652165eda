/** Forking a workflow or a loop from a step, into a new run. */
import { z } from 'zod';
import { writtenText } from '@/lib/api/vocabulary';
import { writeDescription } from './write-description';

export const forkBody = z.object({
  /** The id of the new run. Sending the same one again makes no second fork. */
  requestId: z.uuid('must be a UUID'),
  /** JSON text. The new run takes it as the step's result, and goes on after the step. Without it, the step runs again. */
  result: z.string().optional(),
  /** The `id` of every write that would run again. */
  acknowledged: z.array(z.string()).default([]),
  /** Must be true if the origin is still open. It is then abandoned, so that only the fork goes on. */
  abandon: z.boolean().default(false),
  reason: writtenText.optional(),
});
export type ForkBody = z.output<typeof forkBody>;

export const repeatedWrite = z.object({
  /** `RUN/SEQ`, since a write may be in a branch's own run. */
  id: z.string(),
  runId: z.string(),
  seq: z.number(),
  summary: z.string(),
  /** It is the step itself, so it does not run again if its result is replaced. */
  replaceable: z.boolean(),
  description: writeDescription.optional(),
});
export type RepeatedWrite = z.infer<typeof repeatedWrite>;

export const forkPreview = z.object({
  /** The step has a result that can be replaced. */
  canReplace: z.boolean(),
  /** The run has not ended, so forking it abandons it. */
  originOpen: z.boolean(),
  writes: z.array(repeatedWrite),
});
export type ForkPreview = z.infer<typeof forkPreview>;

export const forked = z.object({ run: z.string() });
