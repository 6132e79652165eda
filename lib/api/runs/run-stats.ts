/** Counts and plots of the runs that a filter matches. */
import { z } from 'zod';
import { RUN_STATES } from '@/lib/domain/driving/causes';

const tally = z.array(z.tuple([z.string(), z.number()]));
const byState = z.partialRecord(z.enum(RUN_STATES), z.number());

export const runStats = z.object({
  total: z.number(),
  /** More runs match than were counted, so everything here is about the first `total`. */
  partial: z.boolean(),
  /** Runs for each value, most first. */
  tools: tally,
  agents: tally,
  labels: tally,
  states: byState,
  /** Failed calls for each tool, most first. */
  failures: tally,
  periodMs: z.number(),
  /** Runs, and the tokens that they spent, by the time of their last event. */
  periods: z.array(z.object({ at: z.number(), states: byState, tokens: z.number() })),
  /** How long calls that a person settled had been open. */
  resolving: z.object({ medianMs: z.number().optional(), spread: tally }),
});
export type RunStats = z.infer<typeof runStats>;
