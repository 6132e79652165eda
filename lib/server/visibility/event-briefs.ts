/**
 * What a row needs of an event. Events never change, so each is parsed once and its brief remembered: a list of runs
 * with huge payloads then costs no more than any other.
 */
import type { Usage } from '@/lib/domain/log/events';
import { type EventWords, eventWords, substanceOf } from '@/lib/domain/runs/step-words';
import { type Mask, NO_MASK } from '@/lib/domain/visibility/masking';
import { canonicalJson } from '@/lib/json/canonical';
import { fingerprint } from '@/lib/json/hash';
import type { Place } from '@/lib/server/ledger/place';
import type { NewEvent } from '@/lib/server/ledger/statement';
import { storeCache } from '@/lib/server/platform/cache';
import { masksFor } from './payloads';
import { type Reader, showEvent, storedEvents } from './shown-events';

export interface Brief extends EventWords {
  at: number;
  usage?: Usage;
  /** Equal for events that say the same, masked or not. */
  substance: string;
}

/** A row of `events` without its envelope. */
export type StoredEvent = Place & Omit<NewEvent, 'envelope'> & { bytes: number };

/** `version` is that of the latest mask that it is known to obey. */
const briefs = storeCache<{ brief: Brief; version: number }>(
  10_000_000,
  (kept, key) => 2 * (key + JSON.stringify(kept)).length,
);

/** Of one read. Appends get their turn between reads. */
const BATCH_BYTES = 1_000_000;

async function briefOf({ tools }: Reader, mask: Mask, stored: StoredEvent, text: string): Promise<Brief> {
  const { note, hash } = stored;
  const { event, recorded_at } = showEvent(mask, stored, hash, text).envelope;
  const unmasked = mask.isActive ? showEvent(NO_MASK, stored, hash, text).envelope.event : event;
  const table =
    event.kind === 'ToolCallRequested'
      ? await tools.consoleFor(event.payload.tool, note, event.payload.input)
      : undefined;
  // A copy, because V8 keeps a whole string alive for as long as any slice of it.
  return structuredClone({
    ...eventWords(event, table),
    at: Date.parse(recorded_at),
    usage: event.kind === 'ModelCallCompleted' ? event.payload.usage : undefined,
    substance: fingerprint(canonicalJson(substanceOf(unmasked))),
  });
}

export function batchesOf<Event extends { bytes: number }>(events: readonly Event[]): Event[][] {
  const batches: Event[][] = [];
  let room = 0;
  for (const event of events) {
    if (event.bytes > room) {
      batches.push([]);
      room = BATCH_BYTES;
    }
    batches.at(-1)?.push(event);
    room -= event.bytes;
  }
  return batches;
}

export async function withBriefs<Event extends StoredEvent>(
  reader: Reader,
  events: readonly Event[],
): Promise<(Event & { brief: Brief })[]> {
  const maskOf = await masksFor(
    reader,
    events.map(({ runId }) => runId),
  );
  const keyOf = ({ runId, note, bytes, hash }: StoredEvent): string =>
    `${reader.tools.setNumber} ${maskOf(runId).key} ${note.erased} ${bytes} ${hash}`;
  function remembered(event: StoredEvent): Brief | undefined {
    const [kept, mask] = [briefs(reader.database).get(keyOf(event)), maskOf(event.runId)];
    if (!kept || (kept.version !== mask.version && mask.mayHide(kept.brief))) return undefined;
    kept.version = mask.version;
    return kept.brief;
  }
  const found = new Map(events.map((event) => [event, remembered(event)]));
  for (const batch of batchesOf(events.filter((event) => !found.get(event)))) {
    for (const [at, [, , , text]] of (await storedEvents(reader, batch)).entries()) {
      const event = batch[at] as Event;
      const mask = maskOf(event.runId);
      const kept = { version: mask.version, brief: await briefOf(reader, mask, event, text) };
      found.set(event, kept.brief);
      briefs(reader.database).set(keyOf(event), kept);
    }
  }
  return events.map((event) => ({ ...event, brief: found.get(event) as Brief }));
}
