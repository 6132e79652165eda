/** The one description of a write, for every screen that shows one. Each read is a probe of an index, or a bounded stretch of one. */

import type { Note } from '@/lib/api/cases/signatures';
import type { WriteDescription } from '@/lib/api/cases/write-description';
import type { EventNote } from '@/lib/domain/log/event-note';
import { stepOutcome } from '@/lib/domain/runs/step-outcome';
import { standingOf } from '@/lib/domain/runs/write-standing';
import type { WriteOutcome } from '@/lib/domain/writes/outcome';
import { type Place, placeKey } from '@/lib/server/ledger/place';
import { storeTime } from '@/lib/server/platform/clock';
import { type StoredEvent, withBriefs } from '@/lib/server/visibility/event-briefs';
import { masksFor, type Reader } from '@/lib/server/visibility/payloads';
import { shownNote } from './signatures';
import type { notes } from './tables';

/** A fork of a fork holds a copy of a copy. */
const LONGEST_LINE_OF_COPIES = 8;
/** How many of a run's later writes are looked through for a next try. */
const NEXT_TRY_WITHIN = 1000;

/** A log can name any run as the source of a copy, so the line ends at the project's edge. */
const CORRECTION = `
  with recursive source (run_id, seq, copy_run, copy_seq, depth) as (
    select own.run_id, own.seq, own.copy_run, own.copy_seq, 0
    union all
    select original.*, depth + 1 from source, lateral (
      select run_id, seq, copy_run, copy_seq from writes
      where run_id = source.copy_run and seq = source.copy_seq and project = own.project limit 1
    ) as original where depth < ${LONGEST_LINE_OF_COPIES})
  select json_build_object('id', id, 'runId', note.run_id, 'seq', note.seq, 'at', at, 'kind', kind, 'text', text, 'actor', actor)
  from source, lateral (
    select * from notes where run_id = source.run_id and seq = source.seq and kind = 'correction' offset 0
  ) as note order by at desc limit 1`;

const NEXT_TRY = `
  select seq from (
    select seq, key from writes where run_id = own.run_id and seq > own.seq order by seq limit ${NEXT_TRY_WITHIN}
  ) as later
  where key is not distinct from own.key
    and (select (note::json ->> 'retryOf')::int from events where run_id = own.run_id and seq = later.seq) = own.seq
  limit 1`;

const STATEMENT = `
  select json_strip_nulls(json_build_object(
    'event', json_build_object('runId', own.run_id, 'seq', own.seq, 'row', intent."row", 'kind', intent.kind,
      'note', intent.note::json, 'hash', intent.hash, 'bytes', intent.bytes),
    'completion', (select note::json from events where run_id = own.run_id and seq = own.seq + 1 and closes = own.seq),
    'run', (select json_build_object('name', name, 'closed', state = 'closed',
      'driven', state = 'in_flight' and lease_expires_at > $3) from runs where id = own.run_id),
    'at', own.at, 'outcome', own.outcome, 'settledBy', own.settled_by, 'copyRun', own.copy_run, 'copySeq', own.copy_seq,
    'correction', (${CORRECTION}),
    'retriedAt', case when own.outcome in ('declined', 'superseded') then (${NEXT_TRY}) end
  ))::text
  from unnest($1::uuid[], $2::int[]) with ordinality as place (id, seq, nth),
    lateral (select * from writes where run_id = place.id and seq = place.seq limit 1) as own,
    lateral (
      select "row", kind, note, hash, octet_length(envelope) as bytes from events
      where run_id = place.id and seq = place.seq limit 1
    ) as intent
  order by place.nth`;

interface Row {
  event: StoredEvent;
  completion?: EventNote;
  /** Its name is a JSON string. */
  run: { name?: string; closed: boolean; driven?: boolean };
  at: number;
  outcome?: WriteOutcome;
  settledBy?: string;
  copyRun?: string;
  copySeq?: number;
  correction?: typeof notes.$inferSelect;
  retriedAt?: number;
}

/**
 * Those of these places that hold a write, in order and by `placeKey`. An intent of more than `largest` bytes is not read,
 * and is named by its position.
 */
export async function describeWrites(
  reader: Reader,
  places: readonly Place[],
  largest = Number.POSITIVE_INFINITY,
): Promise<Map<string, WriteDescription>> {
  if (places.length === 0) return new Map();
  const params = [places.map(({ runId }) => runId), places.map(({ seq }) => seq), storeTime()];
  const rows = (await reader.database.query<[string]>(STATEMENT, params)).map(([text]): Row => JSON.parse(text));
  const readable = rows.flatMap(({ event }) => (event.bytes <= largest ? event : []));
  const briefs = new Map((await withBriefs(reader, readable)).map((event) => [placeKey(event), event.brief]));
  const maskOf = await masksFor(
    reader,
    rows.flatMap(({ event, correction }) => [event.runId, correction?.runId ?? event.runId]),
  );

  function describe({ event, run, correction, copyRun, copySeq, ...row }: Row): WriteDescription {
    const { runId, seq, note } = event;
    const brief = briefs.get(placeKey(event));
    return {
      runId,
      seq,
      runName: run.name === undefined ? runId : maskOf(runId).text(JSON.parse(run.name)),
      at: brief?.at ?? row.at,
      summary: brief?.title ?? `A large write at step ${seq}`,
      money: brief?.money,
      standing:
        row.outcome === 'same'
          ? 'same'
          : standingOf(stepOutcome(row.completion, row.outcome), {
              closed: run.closed,
              driven: run.driven === true,
            }),
      settledBy: row.settledBy && maskOf(runId).text(row.settledBy),
      correction: correction && shownNote(maskOf(correction.runId), correction),
      copyOf: copyRun === undefined || copySeq === undefined ? undefined : { runId: copyRun, seq: copySeq },
      retryOf: note.retryOf,
      retriedAt: row.retriedAt,
    };
  }
  return new Map(rows.map((row) => [placeKey(row.event), describe(row)]));
}

export async function describeWrite(reader: Reader, place: Place): Promise<WriteDescription | undefined> {
  return (await describeWrites(reader, [place])).get(placeKey(place));
}

/** A position's own notes, after the correction that it has from the write which it is a copy of. */
export function withInheritedCorrection(own: Note[], { correction }: Partial<WriteDescription> = {}): Note[] {
  return correction && !own.some(({ id }) => id === correction.id) ? [correction, ...own] : own;
}
