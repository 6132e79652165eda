/** Runs and events as the console reads them: every envelope here has been through `readPayload`. */
import { readEnvelope } from '@/lib/domain/envelope';
import type { Envelope } from '@/lib/domain/events';
import { Refusal } from '@/lib/domain/refusal';
import type { Actor } from '@/lib/domain/roles';
import { parseJson } from '@/lib/json/parse';
import type { Json } from '@/lib/json/value';
import type { Place } from '@/lib/server/ledger/read-log';
import { type RunRow, readRun } from '@/lib/server/ledger/run-row';
import type { Services } from '@/lib/server/services';
import { readPayload } from './payloads';

/** Where to read from, and for whom. */
export interface Reader extends Pick<Services, 'database' | 'tools'> {
  actor: Actor;
}

export interface ShownEvent {
  hash: string;
  /** The whole envelope, unknown keys included. */
  json: Json;
  envelope: Envelope;
}

export const lengthOf = (run: RunRow): number => run.record.summary.fold.nextSeq;

export async function existingRun({ database }: Reader, id: string): Promise<RunRow> {
  const run = await readRun(database, id);
  if (lengthOf(run) === 0) throw new Refusal('unknown_run', `There is no run ${id}.`);
  return run;
}

export function noSuchEvent(seq: number): Refusal {
  return new Refusal('not_found', `This run has no event ${seq}.`);
}

/** A stored envelope as this reader may see it. Pages and the search index both read through here. */
export async function showEvent({ actor }: Reader, hash: string, envelope: string): Promise<ShownEvent> {
  const json = readPayload(actor, parseJson(envelope));
  return { hash, json, envelope: readEnvelope(json) };
}

/** In the order asked for. A place that holds no event is left out. */
export async function shownEvents(reader: Reader, places: readonly Place[]): Promise<ShownEvent[]> {
  const rows = await reader.database.query<[string, string]>(
    `select event.* from unnest($1::uuid[], $2::int[]) with ordinality as place (id, seq, nth),
       lateral (select hash, envelope from events where run_id = place.id and seq = place.seq limit 1) as event
     order by place.nth`,
    [places.map(({ runId }) => runId), places.map(({ seq }) => seq)],
  );
  return Promise.all(rows.map(([hash, text]) => showEvent(reader, hash, text)));
}
