/** "Not at the provider" goes stale, since a payment may land late. So the provider is asked again before many are sent on its word. */

import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '@/lib/domain/refusal';
import type { Place } from '@/lib/server/ledger/place';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database } from '@/lib/server/platform/db/database';
import { askAgain } from './queue';

/** Longer than a lookup may take. Once no answer has come for so long, none is waited for. */
const PATIENCE_MS = 25_000;
const POLL_MS = 100;

const IS_STALE = `
  select 1 from writes where run_id = $1 and seq = $2 and outcome = 'unknown' and not exists (
    select from provider_answers where at >= $3 and id = (select answer_id from lookups where run_id = $1 and seq = $2))`;

/** Asks about each write, and gives a function that waits for the new answer about one of them. */
export async function askAfresh(
  database: Database,
  places: readonly Place[],
): Promise<(place: Place) => Promise<void>> {
  const askedAt = storeTime();
  for (const place of places) await askAgain(database, place);
  let heardAt = storeTime();
  return async ({ runId, seq }) => {
    while ((await database.query(IS_STALE, [runId, seq, askedAt])).length > 0) {
      if (storeTime() - heardAt > PATIENCE_MS)
        throw new Refusal('wrong_state', 'The provider could not be asked again.');
      await sleep(POLL_MS);
    }
    heardAt = storeTime();
  };
}
