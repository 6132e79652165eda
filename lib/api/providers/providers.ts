import { z } from 'zod';
import { payloadSchema } from '@/lib/api/payload';
import { LOOKUP_FINDINGS } from '@/lib/domain/providers/findings';

const judgement = z.object({ finding: z.enum(LOOKUP_FINDINGS), why: z.string() });

export const lookupView = z.object({
  /** The provider's latest answer. Its `id` changes whenever the provider says something else. */
  answer: judgement.extend({ id: z.string(), at: z.number() }).optional(),
  /** What the tool would have returned, by the provider's record. */
  output: payloadSchema.optional(),
  records: payloadSchema.optional(),
  /** When it is asked next, if it is. */
  nextAt: z.number().optional(),
});
export type LookupView = z.infer<typeof lookupView>;

/** What a declared lookup makes of the tool's latest write that went through. */
export const lookupTrial = judgement.extend({ runId: z.string(), seq: z.int() });

/** A write for a tool's own `lookup` function. `input` is JSON text. */
export const dueLookup = z.object({
  run: z.string(),
  seq: z.int(),
  round: z.int(),
  tool: z.string(),
  input: z.string(),
  key: z.string().nullable(),
});
export type DueLookupAnswer = z.infer<typeof dueLookup>;

/** What that function said. With nothing, the provider has no record. `output` is JSON text. */
export const workersAnswer = z.object({
  round: z
    .int()
    .min(0)
    .max(2 ** 31 - 1),
  /** How long the function took. */
  tookMs: z.number().min(0),
  output: z.string().max(1_000_000).optional(),
  pending: z.boolean().optional(),
  error: z.string().max(2000).optional(),
});
