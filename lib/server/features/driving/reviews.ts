/** Putting a write before a person, although no run waits for it. */
import { and, inArray, isNull } from 'drizzle-orm';
import type { ReviewKind } from '@/lib/domain/cases/casework';
import { isAt, type Place } from '@/lib/server/ledger/place';
import type { Transaction } from '@/lib/server/platform/db/database';
import { reviews } from './tables';

/** Opens the review, or opens it again. */
export async function raiseReview(tx: Transaction, place: Place, kind: ReviewKind, at: number): Promise<void> {
  await tx
    .insert(reviews)
    .values({ ...place, kind, at })
    .onConflictDoUpdate({ target: [reviews.runId, reviews.seq, reviews.kind], set: { at, closedAt: null } });
}

export async function closeReviews(tx: Transaction, place: Place, kinds: ReviewKind[], at: number): Promise<void> {
  await tx
    .update(reviews)
    .set({ closedAt: at })
    .where(and(isAt(reviews, place), inArray(reviews.kind, kinds), isNull(reviews.closedAt)));
}
