/** A run's later paths, and each beside the one that it left. In fields and addresses a path is spelled `branch`. */
import { z } from 'zod';
import { wholeNumber } from '@/lib/api/vocabulary';
import { runId } from '@/lib/domain/log/event-schema';
import { runItem } from './runs';
import { pathWords, step } from './timeline';

/** A run and one that was forked from it at `node`. */
export const kin = z.object({ origin: z.string(), fork: z.string(), node: z.string() });
export type Kin = z.infer<typeof kin>;

export const pathsQuery = z.object({ after: wholeNumber.default(0) });
export const pairsQuery = z.object({ from: wholeNumber.default(0) });
const pathName = z.union(
  [z.string().regex(/^(branch|attempt)-\d{1,9}$/), runId],
  'must be branch-SEQ, attempt-NUMBER or a run id',
);
/** The first path is `branch-1`. A run id stands for that run's whole log. */
export const compareQuery = pairsQuery.extend({ left: pathName, right: pathName });
/** `other` is the run that `right` is a step of, if not the same. */
export const diffQuery = z.object({ left: wholeNumber, right: wholeNumber, other: runId.optional() });

export const pathItem = pathWords.extend({
  start: z.number(),
  /** The recorded step that it declined. */
  at: z.number(),
  /** The start of the path that it asks again or differs from, when that is not the first. */
  of: z.number().optional(),
  turn: z.number(),
  attempt: z.number().optional(),
  startedAt: z.number(),
  question: z.string().optional(),
});
export type PathItem = z.infer<typeof pathItem>;

export const pathList = z.object({
  branches: z.array(pathItem),
  more: z.boolean(),
  /** A graph's origin or first fork, to compare when nothing is chosen. */
  kin: kin.optional(),
  /** Its origin, and then its first 50 forks. */
  relatives: z.array(kin),
});
export type PathList = z.infer<typeof pathList>;

const side = z.object({
  run: runItem.pick({ id: true, state: true }),
  title: z.string(),
  question: z.string().optional(),
  steps: z.number(),
  /** How many of its steps were copies. */
  copiedSteps: z.number(),
  /** The first few of its writes and of its branches that wrote, then copies, and how many more such steps there are. */
  writes: z.array(step),
  unlisted: z.number(),
  /** The writes that it and its branches started, and those that were copied instead. */
  writeCount: z.number(),
  copyCount: z.number(),
});
export type PathSide = z.infer<typeof side>;

const pair = z.object({ left: step.optional(), right: step.optional(), same: z.boolean() });
export type StepPair = z.infer<typeof pair>;

export const pathComparison = z.object({
  /** Set when the right side is a later path and the left the recorded one that it left. */
  branch: pathItem.optional(),
  /** The steps before the paths part: how many, and the last few. */
  shared: z.object({ count: z.number(), last: z.array(step) }),
  left: side,
  right: side,
  /** A page of the aligned steps. */
  pairs: z.array(pair),
  pairCount: z.number(),
  /** How many pairs are the same before any differs, on whichever page. Looking stops after a few thousand. */
  alike: z.object({ count: z.number(), thenDiffers: z.boolean() }),
});
export type PathComparison = z.infer<typeof pathComparison>;

/** `before` and `after` are JSON text, cut short if long. Where both are strings, `words` marks what differs. */
const change = z.object({
  path: z.string(),
  before: z.string().optional(),
  after: z.string().optional(),
  words: z.array(z.object({ text: z.string(), side: z.enum(['before', 'after']).optional() })).optional(),
});

export const stepDiff = z.object({
  parts: z.array(z.object({ label: z.string(), changes: z.array(change), more: z.boolean() })),
  /** Two model calls were asked different things, and this side's prompt is not in the log. */
  promptMissing: z.enum(['left', 'right', 'both']).optional(),
});
export type StepDiff = z.infer<typeof stepDiff>;
