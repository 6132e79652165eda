/** Runs and events as the console reads them: every envelope here has been through its reader’s mask. */

import { readEnvelope } from '@/lib/domain/log/envelope';
import { type Envelope, SCHEMA_VERSION, timestamp } from '@/lib/domain/log/events';
import { isRefusal, Refusal } from '@/lib/domain/refusal';
import { type Mask, NO_MASK } from '@/lib/domain/visibility/masking';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { toJson } from '@/lib/json/print';
import type { Json } from '@/lib/json/value';
import type { Place, Recorded } from '@/lib/server/ledger/place';
import { type RunRow, readRun } from '@/lib/server/ledger/run-row';
import { WHOLE_ENVELOPE } from '@/lib/server/ledger/stored-prompts';
import { masksFor, type Reader } from './payloads';

export type { Reader };

export interface ShownEvent {
  hash: string;
  /** The whole envelope, unknown keys included. */
  json: Json;
  envelope: Envelope;
}

export const lengthOf = (run: RunRow): number => run.record.summary.fold.nextSeq;

export async function existingRun({ database }: Pick<Reader, 'database'>, id: string): Promise<RunRow> {
  const run = await readRun(database, id);
  if (lengthOf(run) === 0) throw new Refusal('unknown_run', `There is no run ${id}.`);
  return run;
}

/** A run's name and labels are in its first event, and so may hold what its mask hides. */
export function shownName(mask: Mask, { id, head }: RunRow): string {
  return head ? mask.text(head.name) : id;
}

export function shownLabels(mask: Mask, labels: Record<string, string> = {}): Record<string, string> {
  return mask.isActive ? JSON.parse(mask.value(toJson(labels)).text) : labels;
}

export function noSuchEvent(seq: number): Refusal {
  return new Refusal('not_found', `This run has no event ${seq}.`);
}

/** A stored envelope under a mask. One that was damaged is shown as its text, so that a broken run stays readable. */
export function showEvent(mask: Mask, { runId, seq }: Place, hash: string, text: string): ShownEvent {
  const stored = tryParseJson(text);
  try {
    if (stored instanceof JsonError) throw stored;
    const json = mask.envelope(stored);
    return { hash, json, envelope: readEnvelope(json) };
  } catch (error) {
    if (!(error instanceof JsonError) && !isRefusal(error)) throw error;
    const event = { kind: 'Unreadable event', payload: { text: mask.text(text) } };
    const json = toJson({ run_id: runId, seq, schema_version: SCHEMA_VERSION, recorded_at: timestamp(0), event });
    return { hash, json, envelope: readEnvelope(json) };
  }
}

/** Unmasked, for a caller that masks what it takes from it. */
export function readableEvent(place: Place, envelope: string, note: string): Recorded {
  return { envelope: showEvent(NO_MASK, place, '', envelope).envelope, note: JSON.parse(note) };
}

/** The very same text, unless something in it is masked. */
export function maskedText(mask: Mask, text: string): string {
  if (!mask.isActive) return text;
  const stored = tryParseJson(text);
  if (stored instanceof JsonError) return mask.text(text);
  const shown = mask.envelope(stored);
  return shown === stored ? text : shown.text;
}

/** In the order asked for. A place that holds no event is left out. Only this folder may see what it gives. */
export function storedEvents(
  { database }: Reader,
  places: readonly Place[],
): Promise<[runId: string, seq: number, hash: string, envelope: string][]> {
  return database.query(
    `select place.id, place.seq, event.* from unnest($1::uuid[], $2::int[]) with ordinality as place (id, seq, nth),
       lateral (select hash, ${WHOLE_ENVELOPE} from events where run_id = place.id and seq = place.seq limit 1) as event
     order by place.nth`,
    [places.map(({ runId }) => runId), places.map(({ seq }) => seq)],
  );
}

export async function shownEvents(reader: Reader, places: readonly Place[]): Promise<ShownEvent[]> {
  const rows = await storedEvents(reader, places);
  const maskOf = await masksFor(
    reader,
    rows.map(([runId]) => runId),
  );
  return rows.map(([runId, seq, hash, text]) => showEvent(maskOf(runId), { runId, seq }, hash, text));
}

export async function shownEvent(reader: Reader, place: Place): Promise<Envelope | undefined> {
  return (await shownEvents(reader, [place]))[0]?.envelope;
}
