/** What Drydock's own SDK says that Salvor's protocol has no place for. None of it is history, so none is in the log. */
import { z } from 'zod';
import { effect } from '@/lib/domain/log/event-schema';
import { anyJson } from '@/lib/json/typed';

export const leaseBody = z.object({
  /** Chosen by the driver, so that it can ask again if the answer is lost. */
  token: z.string().regex(/^dt_[0-9a-f]{32}$/, 'must be dt_ and 32 hex digits'),
  recordPrompts: z.boolean().default(false),
  /** A lease shorter than the server's, for a driver that should be replaced quickly. */
  leaseMs: z.number().min(50).optional(),
  /** Recorded with the lease if the run is new: a `RunStarted` payload, as JSON text. */
  head: z.string().optional(),
  /** Refuse with `needs_reconciliation`, and start no attempt, if the run needs a person or is not yet due. */
  unlessWaiting: z.boolean().optional(),
  /** The id is made from a name that another project may use too, so open this project's own run of that name. */
  named: z.boolean().optional(),
  /** Takes back a lease that this token released, if the log still has this length. It is then the same attempt. */
  continueAt: z.number().int().min(0).optional(),
  /** As a step: the most events of the log's start to give. */
  firstEvents: z.number().int().min(1).optional(),
  /** As a step: the digest of the declarations that the SDK already has. */
  declarations: z.string().optional(),
});
export type LeaseBody = z.output<typeof leaseBody>;

/** The first line of the answer. Each further line is an envelope. */
export const leaseAnswer = z.object({
  leaseMs: z.number(),
  /** The run that was opened, if it is not the one in the address. */
  run: z.string().optional(),
});
export type LeaseAnswer = z.infer<typeof leaseAnswer>;

/** The answer to a lease that is asked for as a step. Envelopes are JSON text. */
export interface PagedLeaseAnswer extends LeaseAnswer {
  /** Of the log, before any head that came with the request. */
  length: number;
  first: string[];
  last?: string;
  /** A new read or model call will be neither refused nor answered with a copy. An intent's answer may say so later. */
  ahead?: boolean;
  /** The digests of recorded prompts that an intent's `prompt_after` may name. */
  prompts?: string[];
  /** The operator's, by name, unless the SDK has them. */
  declarations?: { digest: string; sources: Record<string, string> };
}

/** The attempt has replayed every position before `before` from the log that it opened. */
export const replayedBody = z.object({ before: z.number().int().min(1) });

/** `answered` says whether the turn ended well, which for a stock client has to be guessed. */
export const releaseBody = z.object({
  answered: z.boolean(),
  forBranches: z.boolean().optional(),
  mismatch: z.object({ seq: z.number().int(), message: z.string().max(1000) }).optional(),
});
export type ReleaseBody = z.output<typeof releaseBody>;

export const workerBody = z.object({
  /** Such as `workflow:research`. */
  programs: z.array(z.string()).max(1000),
  /** Runs that this worker is already continuing. */
  busy: z.array(z.string()).max(1000).default([]),
  /** Runs that it was offered and could not open. No worker is offered them again for so long. */
  later: z
    .array(z.object({ run: z.guid(), ms: z.number().min(0).max(60_000) }))
    .max(1000)
    .default([]),
  waitMs: z.number().int().min(0).max(20_000).default(0),
});
export type WorkerBody = z.output<typeof workerBody>;

export const dueRun = z.object({
  run: z.string(),
  program: z.string(),
  /** How often it has been opened. */
  attempts: z.int(),
  /** Workers have died with it, so run nothing else beside it. */
  alone: z.boolean(),
});
export type DueRun = z.infer<typeof dueRun>;

/** Under `drydock` on a tool intent. The declaration is stored as a tool version, and not in the event. */
export const toolIntentExtra = z.object({
  call_id: z.string().optional(),
  /** A digest of all the calls that the model's reply listed, if it listed several. */
  listed: z.string().optional(),
  /** Identifies the write across all runs. */
  key: z.string().min(1, 'must not be empty').max(1000).optional(),
  /** Used when the operator has not declared the tool. */
  declaration: z
    .strictObject({
      effect,
      on_crash: z.enum(['retry', 'park']).optional(),
      output_schema: anyJson.optional(),
      identity: z.array(z.string()).max(20).optional(),
      declined: z.array(z.string().max(500)).max(20).optional(),
      on_repeat: z.enum(['hold', 'allow']).optional(),
    })
    .optional(),
});
export type ToolIntentExtra = z.output<typeof toolIntentExtra>;

/** What a thread's unanswered invoke can be made again from. All but `thread` are JSON text. */
export const keptInvoke = z.object({
  thread: z.string().optional(),
  given: z.string().optional(),
  /** The `drydock` field of the tool call or the question that the thread stopped at. */
  place: z.string().optional(),
  /** A person's answer to that question. */
  answer: z.string().optional(),
});
export type KeptInvoke = z.infer<typeof keptInvoke>;
