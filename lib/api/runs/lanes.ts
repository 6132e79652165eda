/** A workflow's branches, each of which is a run of its own. */
import { z } from 'zod';
import { runItem } from './runs';

export const lanes = z.object({
  /** In the order that they started. */
  lanes: z.array(z.object({ index: z.number(), run: runItem })),
  /** Where the next page starts. */
  next: z.number().optional(),
});
export type Lanes = z.infer<typeof lanes>;

export const pendingBranches = z.object({ runs: z.array(runItem), more: z.boolean() });
export type PendingBranches = z.infer<typeof pendingBranches>;
