/** What the provider last said about a write, as a person may read it. */
import { eq } from 'drizzle-orm';
import type { LookupView } from '@/lib/api/providers/providers';
import { parseJson } from '@/lib/json/parse';
import { isAt, type Place } from '@/lib/server/ledger/place';
import type { Database } from '@/lib/server/platform/db/database';
import { maskFor, type Reader, showPayload } from '@/lib/server/visibility/payloads';
import { lookups, providerAnswers } from './tables';

export type StoredAnswer = typeof providerAnswers.$inferSelect;

/** Unmasked. Undefined if nobody has asked. */
export async function readLookup(
  { db }: Database,
  place: Place,
): Promise<{ lookups: typeof lookups.$inferSelect; provider_answers: StoredAnswer | null } | undefined> {
  const joined = db.select().from(lookups).leftJoin(providerAnswers, eq(providerAnswers.id, lookups.answerId));
  return (await joined.where(isAt(lookups, place)))[0];
}

/** Undefined if there is no way to ask about this write. */
export async function lookupView(
  reader: Reader,
  place: Place,
  tool: string,
  isUnknown: boolean,
): Promise<LookupView | undefined> {
  const found = await readLookup(reader.database, place);
  const answer = found?.provider_answers;
  if (!answer)
    return isUnknown && (found || reader.tools.named(tool)?.lookup)
      ? { nextAt: found?.lookups.nextAt ?? undefined }
      : undefined;
  const mask = await maskFor(reader, place.runId);
  const shown = (text: string | null): LookupView['output'] =>
    text === null ? undefined : showPayload(mask.value(parseJson(text)));
  const { id, at, finding, why } = answer;
  return {
    answer: { id, at, finding, why: mask.text(why) },
    output: shown(answer.output),
    records: shown(answer.records),
    nextAt: (isUnknown && found.lookups.nextAt) || undefined,
  };
}
