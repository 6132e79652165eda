/** Writes the table of secrets: for new events in their own commit, and for earlier ones when a name is first masked. */
import { Mask, type MaskedNames, type Secret } from '@/lib/domain/visibility/masking';
import { spelled } from '@/lib/domain/visibility/spelling';
import { fingerprint } from '@/lib/json/hash';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { eventsMatching } from '@/lib/server/ledger/read-log';
import type { SecretRow } from '@/lib/server/ledger/statement';
import type { Database } from '@/lib/server/platform/db/database';

/** One row for each different secret. */
export function secretRows(secrets: readonly Secret[], isFresh: (value: string) => boolean): SecretRow[] {
  const rows = new Map<string, SecretRow>();
  for (const { name, value } of secrets) {
    const digest = fingerprint(spelled(value));
    // A name is a line of the commit's statement, so it is stored as a JSON string too.
    const row = { digest, name: name && JSON.stringify(name), value: JSON.stringify(value) };
    if (!rows.has(digest + name)) rows.set(digest + name, { ...row, fresh: name !== '' && isFresh(value) });
  }
  return [...rows.values()];
}

/** What these stored envelopes hold under a masked name. */
export function namedSecretsIn(names: MaskedNames, envelopes: readonly string[]): Secret[] {
  if (names.all.size === 0) return [];
  return envelopes.flatMap((text) => {
    const envelope = names.hint.test(text) && tryParseJson(text);
    return !envelope || envelope instanceof JsonError ? [] : new Mask(names).secretsIn(envelope);
  });
}

/** Outside the commit of their events. The lock waits for an erasure in progress, after which a run takes no row. */
export async function saveSecrets({ query }: Database, rows: readonly (SecretRow & { run: string })[]): Promise<void> {
  if (rows.length === 0) return;
  await query(
    `with unsaved as (
       select * from json_to_recordset($1::text::json) as found (run uuid, digest text, name text, value text, fresh bool)
       where not exists (
         select from run_secrets where run_id = found.run and digest = found.digest and found.name in ('', name) offset 0)
     ), kept as (select id from runs where id = any (array(select run from unsaved)) and not erased order by id for share)
     insert into run_secrets (run_id, digest, name, value, fresh)
     select * from unsaved where run = any (array(select id from kept)) on conflict do nothing`,
    [JSON.stringify(rows)],
  );
}

/** Reads every log for these names. */
export async function recordEarlierSecrets(database: Database, names: MaskedNames, signal: AbortSignal): Promise<void> {
  for await (const { events } of eventsMatching(database, names.hint)) {
    signal.throwIfAborted();
    const rows = events.flatMap(({ runId, envelope }) =>
      // The index is empty until this is done, and so holds none of them.
      secretRows(namedSecretsIn(names, [envelope]), () => false).map((row) => ({ ...row, run: runId })),
    );
    await saveSecrets(database, rows);
  }
}
