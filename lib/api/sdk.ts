/** What Drydock's own SDK says that Salvor's protocol has no place for. None of it is history, so none is in the log. */
import { z } from 'zod';
import { effect } from '@/lib/domain/event-schema';
import { anyJson } from '@/lib/json/typed';

export const leaseBody = z.object({
  /** Chosen by the driver, so that it can ask again if the answer is lost. */
  token: z.string().regex(/^dt_[0-9a-f]{32}$/, 'must be dt_ and 32 hex digits'),
  recordPrompts: z.boolean().default(false),
  /** A lease shorter than the server's, for a driver that should be replaced quickly. */
  leaseMs: z.number().min(50).optional(),
  /** Takes back a lease that this token released, if the log still has this length. It is then the same attempt. */
  continueAt: z.number().int().min(0).optional(),
});
export type LeaseBody = z.output<typeof leaseBody>;

/** The first line of the answer. Each further line is an envelope. */
export interface LeaseAnswer {
  leaseMs: number;
}

/** The attempt has replayed every position before `before` from the log that it opened. */
export const replayedBody = z.object({ before: z.number().int().min(1) });

/** `answered` says whether the turn ended well, which for a stock client has to be guessed. */
export const releaseBody = z.object({ answered: z.boolean() });

/** Under `drydock` on a tool intent. The declaration is stored as a tool version, and not in the event. */
export const toolIntentExtra = z.object({
  call_id: z.string().optional(),
  /** Identifies the write across all runs. */
  key: z.string().min(1, 'must not be empty').max(1000).optional(),
  /** Used when the operator has not declared the tool. */
  declaration: z
    .object({ effect, on_crash: z.enum(['retry', 'park']).optional(), output_schema: anyJson.optional() })
    .optional(),
});
export type ToolIntentExtra = z.output<typeof toolIntentExtra>;
