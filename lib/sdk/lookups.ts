/** Runs tools' own `lookup` functions for the writes whose outcome is unknown. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { DueLookupAnswer } from '@/lib/api/providers/providers';
import { keyAsUuid } from '@/lib/domain/uuid';
import { parseJson } from '@/lib/json/parse';
import type { Client } from '@/lib/sdk/client';
import { messageOf } from '@/lib/sdk/errors';
import { decode, encode } from '@/lib/sdk/values';

/**
 * Gives what the tool would have returned, `null` if the provider has no record of the write, or `'pending'` if it has one
 * that is not final. Anything that it throws means "cannot tell".
 */
export type Lookup<Input = never, Output = unknown> = (
  input: Input,
  context: { key: string | null; uuid: string | null; signal: AbortSignal },
) => Promise<Output | null | 'pending'> | Output | null | 'pending';

const PAUSE_MS = 1000;
const TIMEOUT_MS = 20_000;

async function answer(lookup: Lookup, { input, key }: DueLookupAnswer): Promise<object> {
  const limit = new AbortController();
  const timedOut = sleep(TIMEOUT_MS, undefined, { signal: limit.signal }).then(() =>
    Promise.reject(new Error('it did not answer in time')),
  );
  try {
    const found = await Promise.race([
      timedOut,
      (async () =>
        lookup(decode(parseJson(input)) as never, { key, uuid: key && keyAsUuid(key), signal: limit.signal }))(),
    ]);
    // A function that forgot to return must not be taken to have said that there is no record.
    if (found === undefined) throw new Error('it returned nothing. Return null if the provider has no record');
    return found === null ? {} : found === 'pending' ? { pending: true } : { output: encode(found).json.text };
  } catch (error) {
    return { error: messageOf(error).slice(0, 2000) };
  } finally {
    limit.abort();
  }
}

export async function workOnLookups(
  client: Client,
  lookups: ReadonlyMap<string, Lookup>,
  signal: AbortSignal,
  onError: (error: unknown) => void,
): Promise<void> {
  async function take(due: DueLookupAnswer): Promise<void> {
    const began = performance.now();
    const said = await answer(lookups.get(due.tool) as Lookup, due);
    const body = JSON.stringify({ round: due.round, tookMs: performance.now() - began, ...said });
    await client.send(`/api/runs/${due.run}/lookups/${due.seq}`, { body }).catch(onError);
  }
  while (lookups.size > 0 && !signal.aborted) {
    const asking = client.send('/api/due-lookups', { body: JSON.stringify({ tools: [...lookups.keys()] }), signal });
    const due: DueLookupAnswer[] = await asking.then(JSON.parse, (error) => {
      if (!signal.aborted) onError(error);
      return [];
    });
    await Promise.all(due.map(take));
    if (due.length === 0) await sleep(PAUSE_MS, undefined, { signal }).catch(() => {});
  }
}
