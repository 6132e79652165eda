/**
 * Reads and writes the index's rows. A write counts only if nothing else has changed the index since its rows were
 * read, so several servers can index at once, and none can bring back a run that was just forgotten.
 */
import { eq, sql } from 'drizzle-orm';
import type { Database, Db, Transaction } from '@/lib/server/platform/db/database';
import { type Chunk, type IndexedRun, unindexedRun } from './run-indexer';
import { searchChunks, searchCursor, searchRuns } from './tables';

/** Has these runs indexed next, whatever their times. Call it in or after the commit that adds old runs. */
export async function indexRuns(db: Db | Transaction, runIds: readonly string[]): Promise<void> {
  if (runIds.length === 0) return;
  await db
    .insert(searchRuns)
    .values(runIds.map((runId) => ({ runId, queued: true })))
    .onConflictDoUpdate({ target: searchRuns.runId, set: { queued: true } });
}

/** Drops all that the index holds of a run. Call it in the commit that erases it. What its log then shows is indexed anew. */
export async function forgetRun(tx: Transaction, runId: string): Promise<void> {
  await tx.update(searchCursor).set({ version: sql`version + 1` });
  await tx.delete(searchChunks).where(eq(searchChunks.runId, runId));
  await tx.delete(searchRuns).where(eq(searchRuns.runId, runId));
  await indexRuns(tx, [runId]);
}

/** Empties the index, so that every run is indexed again. For when what is masked has changed. */
export async function forgetAllRuns(tx: Transaction): Promise<void> {
  // In this order, because a write locks the tables before the cursor's row.
  await tx.execute(sql`truncate ${searchChunks}, ${searchRuns}`);
  await tx.update(searchCursor).set({ version: sql`version + 1`, slot: 0 });
}

export async function readCursor({ query }: Database): Promise<{ version: number; slot: number }> {
  const [[version, slot] = [0, 0]] = await query<[number, number]>('select version, slot from search_cursor');
  return { version, slot };
}

const CHUNK_COLUMNS = 'part, first_seq, last_seq, terms, offsets, before';
type StoredChunk = [number, number, number, number[], number[], string | null];
type StoredRun = [string, number, string, string, string, ...StoredChunk];

function toChunk([part, firstSeq, lastSeq, codes, offsets, before]: StoredChunk): Chunk {
  return { part, firstSeq, lastSeq, terms: new Map(codes.map((code, at) => [code, offsets[at] as number])), before };
}

export async function readIndexedRuns({ query }: Database, ids: readonly string[]): Promise<IndexedRun[]> {
  const rows = await query<StoredRun>(
    `select id, run.*, chunk.* from unnest($1::uuid[]) as id,
       lateral (select length, name, facets, summary from search_runs where run_id = id and length > 0 limit 1) as run,
       lateral (
         select ${CHUNK_COLUMNS} from search_chunks
         where run_id = id and first_seq < run.length order by part desc limit 1
       ) as chunk`,
    [ids],
  );
  const runs = new Map(ids.map((id) => [id, unindexedRun(id)]));
  for (const [id, length, name, facets, summary, ...chunk] of rows) {
    runs.set(id, { id, length, name, facets: JSON.parse(facets), summary: JSON.parse(summary), chunk: toChunk(chunk) });
  }
  return [...runs.values()];
}

export async function readChunk({ query }: Database, runId: string, part: number): Promise<Chunk | undefined> {
  const [stored] = await query<StoredChunk>(
    `select ${CHUNK_COLUMNS} from search_chunks where run_id = $1 and part = $2`,
    [runId, part],
  );
  return stored && toChunk(stored);
}

export interface IndexWrite {
  chunks: [runId: string, chunk: Chunk][];
  /** `behind`: its log has more events. */
  runs: [run: IndexedRun, behind: boolean][];
  slot?: number;
}

const WRITE = `
with fence as (
  update search_cursor set version = version + 1, slot = coalesce($2, slot) where version = $1 returning version
), chunks as (
  insert into search_chunks (run_id, part, first_seq, last_seq, terms, offsets, before)
  select id, part, first, last, terms::int[], offsets::int2[], before
  from fence, json_to_recordset($3::text::json)
    as new (id uuid, part int, first int, last int, terms text, offsets text, before text)
  on conflict (run_id, part) do update set
    first_seq = excluded.first_seq, last_seq = excluded.last_seq, terms = excluded.terms, offsets = excluded.offsets,
    before = excluded.before
), progress as (
  insert into search_runs (run_id, length, queued, name, facets, summary)
  select new.* from fence, json_to_recordset($4::text::json)
    as new (id uuid, length int, queued boolean, name text, facets text, summary text)
  on conflict (run_id) do update set
    length = excluded.length, queued = excluded.queued, name = excluded.name, facets = excluded.facets,
    summary = excluded.summary
)
select version from fence`;

/** The index's new version, or undefined if it had moved on from `version` and nothing was written. */
export async function writeIndex({ query }: Database, version: number, write: IndexWrite): Promise<number | undefined> {
  const chunks = write.chunks.map(([id, { part, firstSeq: first, lastSeq: last, terms, before }]) => {
    return { id, part, first, last, terms: `{${[...terms.keys()]}}`, offsets: `{${[...terms.values()]}}`, before };
  });
  const runs = write.runs.map(([{ id, length, name, facets, summary }, queued]) => {
    return { id, length, queued, name, facets: JSON.stringify(facets), summary: JSON.stringify(summary) };
  });
  const [row] = await query<[number]>(WRITE, [
    version,
    write.slot ?? null,
    JSON.stringify(chunks),
    JSON.stringify(runs),
  ]);
  return row?.[0];
}
