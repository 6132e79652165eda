/**
 * Takes a value out of the index once it turns out to be masked, as when a customer types an address that a tool is then
 * given. Only the chunks that have its terms are read again, so the work does not grow with the run or the store.
 */
import { and, eq, or } from 'drizzle-orm';
import { tracesOf } from '@/lib/domain/search/search-text';
import { couldBeAnyones } from '@/lib/domain/visibility/secret-set';
import { familyRows } from '@/lib/server/ledger/family';
import { runSecrets } from '@/lib/server/ledger/tables';
import { notingMasks, type Reader } from '@/lib/server/visibility/payloads';
import { shownLog } from '@/lib/server/visibility/shown-log';
import { readChunk, readCursor, readIndexedRuns, writeIndex } from './index-store';
import { addEvent, type Chunk, unindexedRun } from './run-indexer';

type Fresh = [runId: string, digest: string, value: string, project: string, family: string];

const AT_A_TIME = 200;
const FRESH = `select run_id, digest, value, run.* from run_secrets,
  lateral (select project, coalesce(root_id, id) from runs where id = run_id limit 1) as run where fresh limit ${AT_A_TIME}`;

/** A trace with a `family` is looked for only there. */
const CHUNKS_WITH = `select distinct hit.id, chunk.part
  from json_to_recordset($1::text::json) as trace (codes int[], project text, family uuid), lateral (
    select id from ${familyRows('trace.family')} as run
    union select hit from search_hits(trace.codes, 2000000000) as hit
    where trace.family is null and trace.project = (select project from runs where id = hit)
  ) as hit, lateral (
    select part from (select * from search_chunks where run_id = hit.id offset 0) as own where terms @> trace.codes
  ) as chunk`;

/** False if another writer came first. */
async function pruneChunk(reader: Reader, runId: string, part: number): Promise<boolean> {
  const { database } = reader;
  const { version } = await readCursor(database);
  const [chunk, [run]] = [await readChunk(database, runId, part), await readIndexedRuns(database, [runId])];
  if (!chunk || !run) return true;
  const { maskOf, saveHidden } = await notingMasks(reader, [runId]);
  const again = unindexedRun(runId);
  again.length = again.chunk.firstSeq = chunk.firstSeq;
  if (chunk.before) again.summary = JSON.parse(chunk.before);
  const parts: Chunk[] = [];
  const stretch = { runId, mask: maskOf(runId), from: chunk.firstSeq, before: chunk.lastSeq + 1 };
  for await (const shown of shownLog(database, stretch)) parts.push(...addEvent(again, shown, shown.note));
  await saveHidden();

  const terms: Chunk['terms'] = new Map();
  for (const { firstSeq, terms: offsets } of [...parts, again.chunk].reverse()) {
    for (const [code, offset] of offsets)
      if (chunk.terms.has(code)) terms.set(code, firstSeq + offset - chunk.firstSeq);
  }
  if (chunk.firstSeq === 0) {
    run.name = again.name;
    run.facets = { ...run.facets, agent: again.facets.agent, labels: again.facets.labels };
  }
  const runs: [typeof run, boolean][] = run.length > 0 ? [[run, true]] : [];
  return (await writeIndex(database, version, { chunks: [[runId, { ...chunk, terms }]], runs })) !== undefined;
}

/** Deals with a few of the secrets that are fresh. It may be stopped at any point, and then starts on them again. */
export async function pruneIndex(reader: Reader, stopping: AbortSignal): Promise<'done' | 'more' | 'rival'> {
  const { database, tools } = reader;
  const fresh = tools.masked.size > 0 ? await database.query<Fresh>(FRESH) : [];
  if (fresh.length === 0) return 'done';
  // Another server may be about to write terms that it took from a log before these were known.
  const { version } = await readCursor(database);
  if ((await writeIndex(database, version, { chunks: [], runs: [] })) === undefined) return 'rival';
  const traces = fresh.flatMap(([, , stored, project, family]) => {
    const value = JSON.parse(stored);
    return tracesOf(value).map((codes) => ({ codes, project, family: couldBeAnyones(value) ? family : null }));
  });
  for (const [runId, part] of await database.query<[string, number]>(CHUNKS_WITH, [JSON.stringify(traces)])) {
    if (stopping.aborted || !(await pruneChunk(reader, runId, part))) return 'rival';
  }
  const dealtWith = fresh.map(([runId, digest]) => and(eq(runSecrets.runId, runId), eq(runSecrets.digest, digest)));
  await database.db
    .update(runSecrets)
    .set({ fresh: false })
    .where(or(...dealtWith));
  return fresh.length < AT_A_TIME ? 'done' : 'more';
}
