/** A key that an agent file takes from a tool's input holds across all runs: one write under it, ever. */
import { and, eq } from 'drizzle-orm';
import { isCompletion } from '@/lib/domain/events';
import { Refusal } from '@/lib/domain/refusal';
import { sameValue } from '@/lib/json/canonical';
import { fingerprint } from '@/lib/json/hash';
import type { Json } from '@/lib/json/value';
import { isAt } from '@/lib/server/db/schema/casework';
import { sharedKeys } from '@/lib/server/db/schema/ledger';
import type { Draft } from '@/lib/server/ledger/draft';
import { readEvent } from '@/lib/server/ledger/read-log';
import type { Services } from '@/lib/server/services';
import type { Original } from './begin-call';

export const sharedKeyDigest = (key: string): string => fingerprint(JSON.stringify(key));

/** Gives the closed call to copy, or takes the key for the intent about to be appended. */
export async function claimSharedKey(
  { database }: Services,
  run: Draft,
  key: string,
  input: Json,
): Promise<Original | undefined> {
  const digest = sharedKeyDigest(key);
  const [holder] = await database.db.select().from(sharedKeys).where(eq(sharedKeys.digest, digest));
  if (holder) {
    const { runId, seq } = holder;
    const [intent, closing] = await Promise.all([
      readEvent(database, holder),
      readEvent(database, { runId, seq: seq + 1 }),
    ]);
    const [asked, completion] = [intent?.envelope.event, closing?.envelope.event];
    if (!completion || !isCompletion(completion)) {
      throw new Refusal(
        'divergence',
        `The write under this key, at seq ${seq} of run ${runId}, has no recorded outcome.`,
      );
    }
    // Only a person's word that it did not happen frees the key.
    if (closing?.note.outcome !== 'failed' || closing.note.by !== 'operator') {
      if (asked?.kind === 'ToolCallRequested' && sameValue(asked.payload.input, input))
        return { runId, seq, completion };
      throw new Refusal('divergence', `This key was used with a different input, at seq ${seq} of run ${runId}.`);
    }
  }
  const place = { runId: run.id, seq: run.length };
  run.also(async (tx) => {
    const taken = await (holder
      ? tx
          .update(sharedKeys)
          .set(place)
          .where(and(eq(sharedKeys.digest, digest), isAt(sharedKeys, holder)))
      : tx
          .insert(sharedKeys)
          .values({ digest, ...place })
          .onConflictDoNothing());
    if (taken.count === 0) throw new Refusal('divergence', 'Another run has just begun a write under this key.');
  });
  return undefined;
}
