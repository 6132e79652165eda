import { z } from 'zod';
import { effect } from '@/lib/domain/event-schema';

/** A declaration in force, as settings shows it. */
export const toolView = z.object({
  name: z.string(),
  effect,
  trust_completion: z.boolean(),
  require_equal: z.array(z.string()),
  idempotency_key: z.array(z.string()),
  on_crash: z.enum(['retry', 'park']).optional(),
  version: z.string(),
  /** The whole declaration as JSON text. */
  source: z.string(),
});
export type ToolView = z.infer<typeof toolView>;
