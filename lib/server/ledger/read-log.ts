/** Reading events. They never change, so a reader needs no lock and no snapshot. */

import { parseEnvelope } from '@/lib/domain/log/envelope';
import { type Completion, isCompletion } from '@/lib/domain/log/events';
import { bulkPageSize } from '@/lib/server/platform/db/bulk-pages';
import type { Database } from '@/lib/server/platform/db/database';
import type { Place, Recorded } from './place';
import { WHOLE_BYTES, WHOLE_ENVELOPE } from './stored-prompts';

export function toRecorded(envelope: string, note: string): Recorded {
  return { envelope: parseEnvelope(envelope), note: JSON.parse(note) };
}

export async function readEvent(database: Database, { runId, seq }: Place): Promise<Recorded | undefined> {
  const [row] = await database.query<[string, string]>(
    `select ${WHOLE_ENVELOPE}, note from events where run_id = $1 and seq = $2::int8`,
    [runId, seq],
  );
  return row && toRecorded(...row);
}

/** The result that a copy of the write at `seq` is given. Undefined if the write is open, or its result has been erased. */
export async function readResult(database: Database, { runId, seq }: Place): Promise<Completion | undefined> {
  const closing = await readEvent(database, { runId, seq: seq + 1 });
  return closing && !closing.note.erased && isCompletion(closing.envelope.event) ? closing.envelope.event : undefined;
}

/** Bounds on one read, so that neither a long log nor large events hold up appends or fill memory. */
const PAGE = { events: 1000, bytes: 1_000_000 };

export type StoredRow = [envelope: string, note: string, seq: number];

/** `stored` leaves out the messages that a prompt shares with an earlier one, for a reader that needs each only once. */
export type Form = 'whole' | 'stored';

/** The first page of events from `from` up to `before`. It holds at least one, if there is one at `from`. */
export function readPage(
  database: Database,
  runId: string,
  from: number,
  before: number,
  form: Form = 'whole',
): Promise<StoredRow[]> {
  const [envelope, size] = form === 'whole' ? [WHOLE_ENVELOPE, WHOLE_BYTES] : ['envelope', 'octet_length(envelope)'];
  return database.query(
    `select ${envelope}, note, seq from (
       select run_id, seq, envelope, prompt, note, sum(${size}) over (order by seq rows unbounded preceding) as bytes
       from events where run_id = $1 and seq >= $2 and seq < $3
     ) as events where seq = $2 or bytes <= ${PAGE.bytes} order by seq`,
    [runId, from, Math.min(before, from + PAGE.events)],
  );
}

/** Every event from `from` up to `before`, a page at a time. A reader that must cope with a damaged log skips its gaps. */
export async function* logPages(
  database: Database,
  runId: string,
  from: number,
  before: number,
  gaps: 'fail' | 'skip' = 'fail',
  form?: Form,
): AsyncGenerator<StoredRow[]> {
  for (let seq = from; seq < before; ) {
    const page = await readPage(database, runId, seq, before, form);
    const last = page.at(-1)?.[2] ?? seq;
    if (gaps === 'fail' && page.length <= last - seq) throw new Error(`run ${runId} lacks an event from seq ${seq} on`);
    if (page.length > 0) yield page;
    seq = last + 1;
  }
}

/** The first `length` envelopes as they were stored, for the agent that replays them. */
export async function* readLog(database: Database, runId: string, length: number): AsyncGenerator<string[]> {
  for await (const page of logPages(database, runId, 0, length)) yield page.map(([envelope]) => envelope);
}

export interface EventPage {
  events: (Place & { envelope: string })[];
  /** How many were looked at. */
  read: number;
}

/** Every event in the store whose envelope matches `pattern`, which Postgres must read as JavaScript does. */
export async function* eventsMatching({ query }: Database, pattern = /./): AsyncGenerator<EventPage> {
  for (let after: unknown[] = ['00000000-0000-0000-0000-000000000000', -1]; ; ) {
    const page = await query<[string, number, string | null]>(
      `select run_id, seq, case when envelope ~* $3 then envelope end from (
         select *, sum(octet_length(envelope)) over (rows unbounded preceding) - octet_length(envelope) as earlier from (
           select run_id, seq, envelope from events where (run_id, seq) > ($1, $2) order by run_id, seq limit $4
         ) as next
       ) as page where earlier < ${PAGE.bytes}`,
      [...after, pattern.source, bulkPageSize(PAGE.events)],
    );
    const last = page.at(-1);
    if (!last) return;
    yield {
      events: page.flatMap(([runId, seq, envelope]) => (envelope ? { runId, seq, envelope } : [])),
      read: page.length,
    };
    after = last.slice(0, 2);
  }
}
