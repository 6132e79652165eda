/** The request bodies of `/v1`, which is Salvor's client-driven protocol. They are read losslessly, by `readFields`. */
import { z } from 'zod';
import { runListQuery } from '@/lib/api/runs/runs';
import { position, runId, unsetJson, usage } from '@/lib/domain/log/event-schema';
import { anyJson, optionalJson } from '@/lib/json/typed';

const drydock = unsetJson;
/** From Drydock's SDK: what the invoke was given, to keep until its turn is answered. */
const given = z.string().optional();
/** From Drydock's SDK: it has begun the read or the model call without waiting, so no copy can stand in for that. */
const ahead = z.boolean().optional();

export const openRequest = z.object({
  run_id: runId.optional(),
  record_prompts: z.boolean().default(false),
  agent: z.string().optional(),
});

export const appendRequest = z.object({ events: z.array(anyJson), given });

export const modelIntentRequest = z.object({
  seq: position,
  request_hash: z.string(),
  request_body: unsetJson,
  /** From Drydock's SDK: the digest of an earlier prompt, whose messages come before those of `request_body`. */
  prompt_after: z.string().optional(),
  ahead,
  drydock,
});

export const modelCompletionRequest = z.object({ seq: position, response: anyJson, usage, drydock });

export const toolIntentRequest = z.object({ seq: position, tool: z.string(), input: anyJson, drydock, given, ahead });

export const toolCompletionRequest = z.object({
  seq: position,
  output: optionalJson,
  error: z.object({ message: z.string(), kind: z.string().optional() }).optional(),
  drydock,
});

export const resolveRequest = z.object({ output: anyJson });

export const abandonRequest = z.object({ reason: z.string().optional() });

export const resumeRequest = z.object({ input: optionalJson });

export const forkRequest = z.object({
  from_node: z.string(),
  acknowledge_writes: z.array(position).optional(),
  dry_run: z.boolean().optional(),
});

const wholeNumber = z
  .string()
  .regex(/^\d{1,20}$/, 'must be a whole number')
  .transform(Number);

export const logQuery = z.object({ from_seq: wholeNumber.default(0) });

export const listQuery = runListQuery.extend({
  limit: wholeNumber.pipe(z.number().min(1, 'must be from 1 to 1000').max(1000, 'must be from 1 to 1000')).optional(),
});

export type ModelIntentRequest = z.output<typeof modelIntentRequest>;
export type ModelCompletionRequest = z.output<typeof modelCompletionRequest>;
export type ToolIntentRequest = z.output<typeof toolIntentRequest>;
export type ToolCompletionRequest = z.output<typeof toolCompletionRequest>;
