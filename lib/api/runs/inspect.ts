/** Views of a whole run: its outline, its state at any event, steps found in it, its attempts side by side and its story. */
import { z } from 'zod';
import { status, wholeNumber } from '@/lib/api/vocabulary';
import { STEP_FILTERS } from './paging';
import { searchText } from './runs';
import { marker, step } from './timeline';

/** With `before`, the nearest steps before it come first. */
export const findQuery = z.object({
  q: searchText,
  only: z.enum(STEP_FILTERS, `must be one of ${STEP_FILTERS.join(', ')}`).optional(),
  after: wholeNumber.optional(),
  before: wholeNumber.optional(),
  limit: wholeNumber.pipe(z.number().min(1, 'must be from 1 to 50').max(50, 'must be from 1 to 50')).default(50),
  attempt: wholeNumber.optional(),
});
export type FindQuery = z.output<typeof findQuery>;
export const gridQuery = z.object({ from: wholeNumber.default(0), attempt: wholeNumber.default(1) });
/** The page that starts at the row `from`, or else holds the event `seq`. */
export const storyQuery = z.object({ from: wholeNumber.optional(), seq: wholeNumber.optional() });

export const foundSteps = z.object({
  steps: z.array(step),
  /** Where to go on from, if the run has not been searched to its end. There may be no steps yet. */
  next: z.number().optional(),
});
export type FoundSteps = z.infer<typeof foundSteps>;

const stretch = z.object({
  seq: z.number(),
  at: z.number(),
  /** Until the next stretch begins. */
  ms: z.number(),
  writes: z.number(),
  failures: z.number(),
  branches: z.number(),
  /** Its first failure, else write, else new path, else event. */
  opensAt: z.number(),
});
export type Stretch = z.infer<typeof stretch>;

/** The log cut into at most `OUTLINE_STRETCHES` of `size` events each. */
export const outline = z.object({ size: z.number(), stretches: z.array(stretch) });
export type Outline = z.infer<typeof outline>;

/** The fold of a log's events through `seq`. */
export const stateAt = z.object({
  seq: z.number(),
  row: z.number(),
  at: z.number(),
  status,
  openCall: z.number().optional(),
  modelCalls: z.number(),
  writes: z.number(),
  failures: z.number(),
  tokens: z.object({ input: z.number(), output: z.number() }),
});
export type StateAt = z.infer<typeof stateAt>;

export const attemptGrid = z.object({
  attempts: z.array(z.number()),
  /** Each step with a marker for each of `attempts`, or null where that one never went. */
  rows: z.array(z.object({ step, markers: z.array(marker.nullable()) })),
});
export type AttemptGrid = z.infer<typeof attemptGrid>;

const storyEntry = z.object({
  step,
  /** What the person said, on the step that begins a turn. */
  asked: z.string().optional(),
  /** What the model said. */
  said: z.string().optional(),
  model: z.string().optional(),
});
export type StoryEntry = z.infer<typeof storyEntry>;

export const story = z.object({
  from: z.number(),
  entries: z.array(storyEntry),
  /** Where a thread of several turns ended up: its latest tool call and answer after the first turn. */
  latest: z.array(step),
});
export type Story = z.infer<typeof story>;
