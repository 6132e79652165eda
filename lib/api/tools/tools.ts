import { z } from 'zod';
import { effect } from '@/lib/domain/log/event-schema';

/** A declaration in force, as settings shows it. */
export const toolView = z.object({
  name: z.string(),
  effect,
  trust_completion: z.boolean(),
  require_equal: z.array(z.string()),
  idempotency_key: z.array(z.string()),
  /** The input fields that make two calls the same write, wherever they were declared. With none, the whole input does. */
  identity: z.array(z.string()),
  declined: z.array(z.string()),
  /** As it applies, whether the file gives it or not. */
  on_crash: z.enum(['retry', 'park']),
  on_repeat: z.enum(['hold', 'allow']),
  repeat_window_days: z.number(),
  /** Each masked name or path, and whether any payload has ever held it. */
  mask: z.array(z.object({ name: z.string(), held: z.boolean() })),
  /** How the provider is asked about a write whose outcome is unknown. With no `url`, a worker does it. */
  lookup: z.object({ url: z.string().optional(), settle: z.enum(['ask', 'found']) }).optional(),
  version: z.string(),
  /** The whole declaration as JSON text. */
  source: z.string(),
});
export type ToolView = z.infer<typeof toolView>;

export const toolName = z
  .string('is required')
  .max(200)
  .regex(/^[^\p{Cc}\p{Cs}]+$/u, 'must be the name of a tool');

/** Amounts are as people read them. */
export const writeTool = z.object({
  name: z.string(),
  /** `onlyIn` lists the projects that it covers, if it leaves out any that the reader sees. */
  pause: z.object({ at: z.number(), by: z.string(), onlyIn: z.array(z.string()).optional() }).optional(),
  askAbove: z.string().optional(),
  secondPersonAbove: z.string().optional(),
  limit: z.object({ amount: z.string(), per: z.string() }).optional(),
});
export type WriteTool = z.infer<typeof writeTool>;

/** `money` has a total for each currency. */
const tally = z.object({ count: z.int(), money: z.array(z.string()) });

export const toolActivity = z.object({
  done: tally,
  declined: tally,
  unknown: tally,
  held: tally,
  /** Writes with a correction, which the other figures count as they were recorded. */
  corrected: z.int(),
  /** Of the writes that the agent did not settle itself. */
  medianResolveMs: z.number().optional(),
  /** The figures cover only so many of the period's writes. */
  latestOnly: z.int().optional(),
});
export type ToolActivity = z.infer<typeof toolActivity>;
