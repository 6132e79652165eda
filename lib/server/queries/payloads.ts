/**
 * The one way a recorded value reaches a person. Whatever is shown of a value, whole, summarised, compared or
 * downloaded, is made from what `readPayload` returns for that person.
 */

import type { Payload } from '@/lib/api/payload';
import { runPaths } from '@/lib/api/run-paths';
import { Refusal } from '@/lib/domain/refusal';
import { type Actor, may } from '@/lib/domain/roles';
import { headOf } from '@/lib/json/clip';
import type { Json } from '@/lib/json/value';

/** Where a value is in a log: a key of an event's payload or, with no `field`, the whole envelope. */
export interface PayloadPlace {
  runId: string;
  seq: number;
  field?: string;
}

/** Characters. A longer value is sent as its first `PREVIEW` and an address to download it from. */
const INLINE = 100_000;
const PREVIEW = 20_000;

/** The value as this actor may see it. */
export function readPayload(actor: Actor, value: Json): Json {
  if (!may(actor.role, 'read'))
    throw new Refusal('forbidden', `the ${actor.role} role may not read payloads in the console`);
  return value;
}

/** The value as this actor may see it, ready for `PayloadView`. One that is in no log has no download, and goes whole. */
export function showPayload(actor: Actor, value: Json, place?: PayloadPlace): Payload {
  const { text } = readPayload(actor, value);
  const bytes = Buffer.byteLength(text);
  if (!place || text.length <= INLINE) return { text, bytes };
  const download = runPaths.download(place.runId, place.seq, place.field);
  return { text: headOf(text, PREVIEW), bytes, download };
}
