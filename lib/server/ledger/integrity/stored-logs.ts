/**
 * Every log in the database, in id order and a page at a time. No snapshot is held, so agents go on appending: each run
 * is read up to the head that it had when its page began.
 */

import { WHOLE_BYTES, WHOLE_ENVELOPE } from '@/lib/server/ledger/stored-prompts';
import { bulkPageSize } from '@/lib/server/platform/db/bulk-pages';
import type { Database } from '@/lib/server/platform/db/database';
import type { EventLine, RunLine } from './bundle-format';

const HEADS_PER_READ = 1000;
const PAGE = { events: 1000, bytes: 1_000_000 };
const [FIRST_ID, LAST_ID] = ['0'.repeat(32), 'f'.repeat(32)];

/** In one snapshot with the head, so that an event past it is a forgery and not an append. */
const HEADS = `
  select id, length, head_hash, erased,
    coalesce((select max(seq) + 1 from events where run_id = id), 0)
  from runs`;

type HeadRow = [string, number, string, boolean, number];

export interface StoredHead extends RunLine {
  /** One past its last event. */
  end: number;
}

const toHead = ([id, length, head, erased, end]: HeadRow): StoredHead => ({
  type: 'run',
  id,
  length,
  head,
  erased: erased || undefined,
  end,
});

export async function* headPages(database: Database): AsyncGenerator<StoredHead[]> {
  for (let [after, sign] = [FIRST_ID, '>=']; ; sign = '>') {
    const rows = await database.query<HeadRow>(`${HEADS} where id ${sign} $1 order by id limit ${HEADS_PER_READ}`, [
      after,
    ]);
    const heads = rows.map(toHead).filter(({ length, end }) => length > 0 || end > 0);
    if (heads.length > 0) yield heads;
    if (rows.length < HEADS_PER_READ) return;
    after = rows.at(-1)?.[0] ?? LAST_ID;
  }
}

const EVENTS = `
  select run_id, seq, hash, ${WHOLE_ENVELOPE} from (
    select *, sum(${WHOLE_BYTES}) over earlier as bytes from (
      select run_id, seq, hash, envelope, prompt from events
      where (run_id, seq) > ($1, $2) and run_id <= $3 order by run_id, seq limit $4) as events
    window earlier as (order by run_id, seq rows between unbounded preceding and 1 preceding)
  ) as events where bytes is null or bytes < $5 order by run_id, seq`;

type Line = RunLine | EventLine;

/** These runs with their events, from one scan of the ids that they span. */
async function* linesOf(database: Database, heads: StoredHead[]): AsyncGenerator<Line[]> {
  const read = (id: string | undefined, seq: number): Promise<[string, number, string, string][]> =>
    database.query(EVENTS, [id, seq, heads.at(-1)?.id, bulkPageSize(PAGE.events), bulkPageSize(PAGE.bytes)]);
  const runLine = ({ end, ...line }: StoredHead): RunLine => line;
  let next = 0;
  for (let rows = await read(heads[0]?.id, -1); rows.length > 0; ) {
    const lines: Line[] = [];
    for (const [id, seq, hash, envelope] of rows) {
      for (; next < heads.length && (heads[next] as StoredHead).id <= id; next++)
        lines.push(runLine(heads[next] as StoredHead));
      const run = heads[next - 1];
      if (run?.id === id && seq < run.end) lines.push({ type: 'event', seq, hash, envelope });
    }
    const [id, seq] = rows.at(-1) ?? [];
    // The database reads on while the caller hashes.
    const following = read(id, seq ?? 0);
    following.catch(() => {});
    yield lines;
    rows = await following;
  }
  yield heads.slice(next).map(runLine);
}

/** `ids` in order, or without them every run. */
export async function* storedLogs(database: Database, ids?: readonly string[]): AsyncGenerator<Line[]> {
  if (!ids) for await (const heads of headPages(database)) yield* linesOf(database, heads);
  for (const id of ids ?? []) {
    const rows = await database.query<HeadRow>(`${HEADS} where id = $1`, [id]);
    if (rows.length > 0) yield* linesOf(database, rows.map(toHead));
  }
}

/** Runs that have events but no row. It steps from id to id, and so reads one index entry for each. */
export async function* headlessRuns({ query }: Database): AsyncGenerator<string> {
  for (let after = FIRST_ID; ; ) {
    const rows = await query<[string, boolean]>(
      `with recursive step (run) as (
         select $1::uuid union all
         select (select run_id from events where run_id > run order by run_id limit 1) from step where run is not null)
       select run, exists (select from runs where id = run offset 0) from step where run > $1 limit ${HEADS_PER_READ}`,
      [after],
    );
    for (const [id, held] of rows) if (!held) yield id;
    if (rows.length < HEADS_PER_READ) return;
    after = rows.at(-1)?.[0] ?? LAST_ID;
  }
}
