/** Reading events. They never change, so a reader needs no lock and no snapshot. */
import { parseEnvelope } from '@/lib/domain/log/envelope';
import type { EventNote } from '@/lib/domain/log/event-note';
import type { Envelope } from '@/lib/domain/log/events';
import type { Database } from '@/lib/server/platform/db/database';

export interface Recorded {
  envelope: Envelope;
  note: EventNote;
}

export interface Place {
  runId: string;
  seq: number;
}

export const placeKey = ({ runId, seq }: Place): string => `${runId}/${seq}`;

export function toRecorded(envelope: string, note: string): Recorded {
  return { envelope: parseEnvelope(envelope), note: JSON.parse(note) };
}

export async function readEvent(database: Database, { runId, seq }: Place): Promise<Recorded | undefined> {
  const [row] = await database.query<[string, string]>(
    'select envelope, note from events where run_id = $1 and seq = $2::int8',
    [runId, seq],
  );
  return row && toRecorded(...row);
}

/** Bounds on one read, so that neither a long log nor large events hold up appends or fill memory. */
const PAGE = { events: 1000, bytes: 1_000_000 };

/** The first page of stored envelopes and notes from `from` up to `before`. It holds at least one, if there is one. */
export function readPage(database: Database, runId: string, from: number, before: number): Promise<[string, string][]> {
  return database.query(
    `select envelope, note from (
       select seq, envelope, note, sum(octet_length(envelope)) over (order by seq rows unbounded preceding) as bytes
       from events where run_id = $1 and seq >= $2 and seq < $3
     ) as page where seq = $2 or bytes <= ${PAGE.bytes} order by seq`,
    [runId, from, Math.min(before, from + PAGE.events)],
  );
}

/** Stored envelopes from `from` up to `before`, a page at a time. */
export async function* readLog(
  database: Database,
  runId: string,
  from: number,
  before: number,
): AsyncGenerator<string[]> {
  for (let seq = from; seq < before; ) {
    const page = await readPage(database, runId, seq, before);
    if (page.length === 0) throw new Error(`run ${runId} has no event at seq ${seq}`);
    yield page.map(([envelope]) => envelope);
    seq += page.length;
  }
}
