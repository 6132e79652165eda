/** A run's timeline. A step is one row: an intent with its completion, or any other event. It is named by its first `seq`. */
import { z } from 'zod';
import { note } from '@/lib/api/cases/signatures';
import { writeDescription } from '@/lib/api/cases/write-description';
import { payloadSchema } from '@/lib/api/payload';
import { wholeNumber } from '@/lib/api/vocabulary';
import { STEP_OUTCOMES } from '@/lib/domain/runs/step-outcome';
import { excerpt, runItem } from './runs';

export const windowQuery = z.object({ from: wholeNumber.default(0), attempt: wholeNumber.optional() });
export const attemptsQuery = z.object({ from: wholeNumber.default(1) });
export const downloadQuery = z.object({ field: z.string().optional() });

export const pathWords = z.object({ title: z.string(), explanation: z.string(), diverged: z.boolean() });

export const marker = z.object({
  attempt: z.number(),
  /**
   * A call that the attempt found open is `live` if it then completed it, and `picked_up` if not. A write that is held,
   * or was closed without being sent, is `unsent`.
   */
  how: z.enum(['replayed', 'live', 'unsent', 'copied', 'picked_up']),
  /** It came after the attempt left the recorded path, as every later turn of a conversation does. */
  forked: z.boolean(),
  /** It is forked, and the same request had taken a different path before. */
  diverged: z.boolean().optional(),
  /** Worked out from an imported log. Its `attempt` is 0. */
  inferred: z.boolean().optional(),
});
export type StepMarker = z.infer<typeof marker>;

/** What a branch has done, with the branches under it. `inherited` is set in a fork, for a branch that its origin ran. */
const lane = runItem.extend({ writes: z.number(), inherited: z.boolean() });
export type Lane = z.infer<typeof lane>;

export const step = z.object({
  row: z.number(),
  seq: z.number(),
  lastSeq: z.number(),
  /** Absent for an event that is not a call. */
  call: z.enum(['model', 'read', 'idempotent', 'write']).optional(),
  /** The first event's kind. */
  kind: z.string(),
  title: z.string(),
  /** What came of it, in a line. */
  text: z.string(),
  at: z.number(),
  /** It opens a workflow's phase or a loop's pass. */
  group: z.boolean().optional(),
  outcome: z.enum(STEP_OUTCOMES).optional(),
  /** Only where the agent made the call and reported it. */
  durationMs: z.number().optional(),
  tokens: z.object({ input: z.number(), output: z.number() }).optional(),
  /** Who wrote its last event, if no agent did. */
  by: z.enum(['operator', 'server', 'provider']).optional(),
  copyOf: z.number().optional(),
  /** The run that `copyOf` is in, when that is another. */
  copyRun: z.string().optional(),
  repeats: z.number().optional(),
  repeatsRun: z.string().optional(),
  /** A person has since said that what is recorded is wrong. */
  corrected: z.boolean().optional(),
  retryOf: z.number().optional(),
  write: writeDescription.optional(),
  /** The attempt that recorded it. */
  attempt: z.number().optional(),
  /** On the first step of a turn or a path. `question` needs a recorded prompt. */
  heading: pathWords.extend({ branch: z.boolean(), question: z.string().optional() }).optional(),
  /** For the chosen attempt, or with none chosen, for the one that recorded it. */
  marker: marker.optional(),
  /** With no attempt chosen: how many attempts were given it from the log, and the latest of them. */
  replays: z.object({ count: z.number(), last: z.number() }).optional(),
  /** On the start of a branch. */
  lane: lane.optional(),
  /** On a step that was found by its text. */
  excerpt: excerpt.optional(),
});
export type Step = z.infer<typeof step>;

export const stepWindow = z.object({
  steps: z.array(step),
  /** Nothing that happens later can change it. */
  final: z.boolean(),
});
export type StepWindow = z.infer<typeof stepWindow>;

export const stepDetail = z.object({
  step,
  failure: z.string().optional(),
  /** Such as a model call's last human message and its reply, or a script. */
  passages: z.array(z.object({ label: z.string(), text: z.string(), code: z.boolean().optional() })),
  tool: z.string().optional(),
  idempotencyKey: z.string().optional(),
  requestHash: z.string().optional(),
  promptMissing: z.boolean(),
  /** The person or token that settled or closed it. */
  actor: z.object({ name: z.string(), role: z.string(), at: z.number() }).optional(),
  corrections: z.array(note),
  payloads: z.array(z.object({ label: z.string(), payload: payloadSchema })),
  events: z.array(z.object({ seq: z.number(), kind: z.string(), hash: z.string(), envelope: payloadSchema })),
});
export type StepDetail = z.infer<typeof stepDetail>;

export const attemptItem = z.object({
  number: z.number(),
  by: z.string(),
  openedAt: z.number(),
  /** Steps answered from the log at their recorded positions. */
  replayed: z.number(),
  /** The step that it found open and asked for again. */
  pickedUp: z.number().optional(),
  /** Steps that it recorded. */
  fresh: z.number(),
  /** How many of those were copies, were writes that were not sent, and ran after it had diverged. The rest are live. */
  copied: z.number(),
  unsent: z.number(),
  forked: z.number(),
  /** The path that it began. */
  path: pathWords.optional(),
  /** The row of its first step that was not a replay. */
  freshRow: z.number().optional(),
  forkedAt: z.number().optional(),
  irregular: z.boolean(),
  ending: z.enum(['running', 'answered', 'released', 'lapsed', 'taken_over']),
});
export type AttemptItem = z.infer<typeof attemptItem>;

export const attemptPage = z.object({ attempts: z.array(attemptItem) });
export type AttemptPage = z.infer<typeof attemptPage>;
