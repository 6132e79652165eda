/** The decisions that can be made about many writes at once. Pages read this, so it imports only types. */
import type { InboxGroup } from '@/lib/domain/driving/causes';
import type { LookupFinding } from '@/lib/domain/providers/findings';

export const BULK_KINDS = ['found', 'not_found', 'paused', 'approval'] as const;
export type BulkKind = (typeof BULK_KINDS)[number];

/** Which of the inbox's items each is about. */
export const BULK_SOURCES: Record<BulkKind, { groups: InboxGroup[]; finding?: LookupFinding }> = {
  found: { groups: ['parked', 'stalled'], finding: 'found' },
  not_found: { groups: ['parked'], finding: 'not_found' },
  paused: { groups: ['held'] },
  approval: { groups: ['approval'] },
};

/** In one review. The rest are offered next. */
export const MOST_AT_ONCE = 500;
