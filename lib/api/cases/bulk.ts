/** Deciding about many writes at once. A preview gives each write's decision, bound to what it showed, and those are sent back. */
import { z } from 'zod';
import { writtenText } from '@/lib/api/vocabulary';
import { BULK_KINDS, MOST_AT_ONCE } from '@/lib/domain/cases/bulk';
import { runId } from '@/lib/domain/log/event-schema';
import { inboxFilter, resolveBody } from './case-requests';

export const bulkQuery = inboxFilter.omit({ finding: true }).extend({ kind: z.enum(BULK_KINDS) });
export type BulkQuery = z.output<typeof bulkQuery>;

const place = z.object({
  runId,
  seq: z
    .int()
    .min(0)
    .max(2 ** 31 - 1),
});

const boundDecision = resolveBody.pick({ expectedHead: true, requestId: true, answer: true }).extend({
  ...place.shape,
  seen: z.string(),
  verdict: z.enum(['went_through', 'did_not_happen', 'try_again', 'send']).optional(),
  /** In place of a verdict, the request to approve. */
  proposalId: z.uuid().optional(),
});
export type BoundDecision = z.infer<typeof boundDecision>;

const bulkItem = place.extend({
  summary: z.string(),
  runName: z.string(),
  /** In major units, as exact decimal text. */
  money: z.object({ amount: z.string(), currency: z.string() }).optional(),
  /** What would be recorded, in a line. */
  records: z.string(),
  needsSecondPerson: z.boolean(),
  /** One of the two: the decision, or why this write must be looked at alone. */
  decision: boundDecision.optional(),
  leftOut: z.string().optional(),
});
export type BulkItem = z.infer<typeof bulkItem>;

export const bulkPreview = z.object({ items: z.array(bulkItem), more: z.boolean() });
export type BulkPreview = z.infer<typeof bulkPreview>;

export const bulkBody = z.object({
  decisions: z.array(boundDecision).min(1).max(MOST_AT_ONCE),
  /** It is each decision's evidence. Without it, the provider's answer is. */
  reason: writtenText.optional(),
});
export type BulkBody = z.output<typeof bulkBody>;

export const bulkReport = z.object({
  recorded: z.int(),
  /** These wait for a second person. */
  proposed: z.int(),
  refused: z.array(place.extend({ problem: z.string() })),
});
export type BulkReport = z.infer<typeof bulkReport>;
