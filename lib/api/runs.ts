/** The run list and a run's header. Times are Unix milliseconds. */
import { z } from 'zod';
import { runId } from '@/lib/domain/event-schema';
import type { Status } from '@/lib/domain/fold';
import { type Cause, RUN_STATES } from '@/lib/domain/run-state';

/** A position or a count in an address. The largest is that of a Postgres integer. */
export const wholeNumber = z
  .string('is required')
  .regex(/^\d{1,9}$/, 'must be a whole number of at most nine digits')
  .transform(Number);

const state = z.enum(RUN_STATES, `must be one of ${RUN_STATES.join(', ')}`);

export const runParams = z.object({ id: runId });
export const runListQuery = z.object({ state: state.optional(), cursor: z.string().optional() });
export const liveQuery = z.object({ run: runId.optional() });

export const runItem = z.object({
  id: z.string(),
  name: z.string(),
  state,
  cause: z.custom<Cause>(),
  status: z.custom<Status>(),
  startedAt: z.number(),
  lastAt: z.number(),
  /** Its open tool call, else its latest write, else its latest tool call, in business terms. */
  headline: z
    .object({
      seq: z.number(),
      text: z.string(),
      changesThings: z.boolean(),
      corrected: z.boolean().optional(),
      outcome: z.enum(['open', 'done', 'failed']),
      at: z.number(),
    })
    .optional(),
  /** Its open call, or the event that suspended it. */
  waitsAt: z.number().optional(),
  /** How it ended or what it waits for, else its latest answer. */
  lastWords: z.string().optional(),
  rows: z.number(),
  failures: z.number(),
  copies: z.number(),
  branches: z.number(),
  divergences: z.number(),
});
export type RunItem = z.infer<typeof runItem>;

export const runList = z.object({
  runs: z.array(runItem),
  nextCursor: z.string().optional(),
  /** Counting stops at `countLimit`, so that its cost does not grow with the store. */
  counts: z.record(state, z.number()),
  countLimit: z.number(),
});
export type RunList = z.infer<typeof runList>;

export const runDetail = runItem.extend({
  /** Events in the log. */
  length: z.number(),
  headHash: z.string(),
  attempts: z.number(),
  modelCalls: z.number(),
  writes: z.number(),
  tokens: z.object({ input: z.number(), output: z.number() }),
  agent: z.string().optional(),
  labels: z.array(z.tuple([z.string(), z.string()])),
});
export type RunDetail = z.infer<typeof runDetail>;
