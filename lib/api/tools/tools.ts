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
  version: z.string(),
  /** The whole declaration as JSON text. */
  source: z.string(),
});
export type ToolView = z.infer<typeof toolView>;
