/**
 * What a row needs of an event. Events never change, so each is parsed once and its brief remembered: a list of runs
 * with huge payloads then costs no more than any other.
 */
import type { EventNote } from '@/lib/domain/log/event-note';
import type { Envelope, Usage } from '@/lib/domain/log/events';
import { type EventWords, eventWords, substanceOf } from '@/lib/domain/runs/step-words';
import { canonicalJson } from '@/lib/json/canonical';
import { fingerprint } from '@/lib/json/hash';
import type { Place } from '@/lib/server/ledger/place';
import type { NewEvent } from '@/lib/server/ledger/statement';
import { storeCache } from '@/lib/server/platform/cache';
import { masksFor } from './payloads';
import { type Reader, shownEvents } from './shown-events';

export interface Brief extends EventWords {
  at: number;
  usage?: Usage;
  /** Equal for events that say the same. */
  substance: string;
}

/** A row of `events` without its envelope. */
export type StoredEvent = Place & Omit<NewEvent, 'envelope'> & { bytes: number };

const briefs = storeCache<Brief>(10_000_000, (brief, key) => 2 * (key + JSON.stringify(brief)).length);

/** Of one read. Appends get their turn between reads. */
const BATCH_BYTES = 1_000_000;

async function briefOf({ tools }: Reader, { event, recorded_at }: Envelope, note: EventNote): Promise<Brief> {
  const table = event.kind === 'ToolCallRequested' ? await tools.consoleFor(event.payload.tool, note) : undefined;
  // A copy, because V8 keeps a whole string alive for as long as any slice of it.
  return structuredClone({
    ...eventWords(event, table),
    at: Date.parse(recorded_at),
    usage: event.kind === 'ModelCallCompleted' ? event.payload.usage : undefined,
    substance: fingerprint(canonicalJson(substanceOf(event))),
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
  const found = new Map(events.map((event) => [event, briefs(reader.database).get(keyOf(event))]));
  for (const batch of batchesOf(events.filter((event) => !found.get(event)))) {
    for (const [at, { envelope }] of (await shownEvents(reader, batch)).entries()) {
      const event = batch[at] as Event;
      const brief = await briefOf(reader, envelope, event.note);
      found.set(event, brief);
      briefs(reader.database).set(keyOf(event), brief);
    }
  }
  return events.map((event) => ({ ...event, brief: found.get(event) as Brief }));
}
