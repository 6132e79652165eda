/** A page of the runs that a filter matches. A search result is shown only if its reader can see the text that matched. */

import type { RunFilter, RunItem } from '@/lib/api/runs/runs';
import { sees } from '@/lib/domain/access/projects';
import { badRequest } from '@/lib/domain/refusal';
import { textsOf } from '@/lib/domain/search/event-texts';
import { type Excerpt, excerptAt, excerptOf, readQuery, type SearchQuery } from '@/lib/domain/search/search-text';
import { RUN_COLUMNS, type RunColumns, type RunRow, toRunRow } from '@/lib/server/ledger/run-row';
import { WHOLE_BYTES } from '@/lib/server/ledger/stored-prompts';
import { storeCache } from '@/lib/server/platform/cache';
import type { Database } from '@/lib/server/platform/db/database';
import { batchesOf } from '@/lib/server/visibility/event-briefs';
import { masksFor } from '@/lib/server/visibility/payloads';
import { type Reader, shownEvents, shownName } from '@/lib/server/visibility/shown-events';
import { FIRST, type Match, matchingRuns, type Position, RANKS } from './matching-runs';
import { storableName } from './run-indexer';

type Found = NonNullable<RunItem['found']>;

export interface RunPage {
  runs: RunRow[];
  /** By run id, in a search. */
  found: Map<string, Found>;
  nextCursor: string | null;
}

/** An open page asks again every few seconds, and the events that matched may be huge. */
const excerpts = storeCache<Excerpt>(2_000_000, (excerpt, key) => 2 * (key + JSON.stringify(excerpt)).length, 60_000);

const CURSOR = /^([0-4])_(\d{1,15}(?:\.\d{1,20})?)_([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$/;

function readCursor(cursor: string): Position {
  const [, rank, lastAt, id] = CURSOR.exec(cursor) ?? [];
  if (!id)
    throw badRequest('The query is not valid', [{ path: '$.cursor', message: 'is not one that this list gave' }]);
  return { rank: Number(rank), lastAt: Number(lastAt), id };
}

/** For each run, the event by which all these terms have appeared. */
async function foundInEvents(
  reader: Reader,
  ids: string[],
  query: SearchQuery,
  rank: 'exact' | 'words' | 'start',
): Promise<[string, Found][]> {
  if (ids.length === 0) return [];
  const rows = await reader.database.query<[string, number, string, number]>(
    `select id, hit.seq, event.* from unnest($1::uuid[]) as id, lateral (
       select first_seq + (select max(offsets[array_position(terms, code)]) from unnest($2::int[]) as code) as seq
       from (select * from search_chunks where run_id = id order by part offset 0) as own where terms @> $2 limit 1
     ) as hit, lateral (select hash, ${WHOLE_BYTES} from events where run_id = id and seq = hit.seq limit 1) as event`,
    [ids, { exact: [query.exact], words: query.codes, start: query.startCodes }[rank]],
  );
  const maskOf = await masksFor(reader, ids);
  const hits = rows.map(([runId, seq, hash, bytes]) => {
    const key = `${maskOf(runId).key} ${maskOf(runId).version} ${bytes} ${hash} ${query.text}`;
    return { runId, seq, bytes, key, excerpt: excerpts(reader.database).get(key) };
  });
  for (const batch of batchesOf(hits.filter(({ excerpt }) => !excerpt))) {
    const shown = await shownEvents(reader, batch);
    for (const [at, hit] of batch.entries()) {
      // A copy, because V8 keeps a whole string alive for as long as any slice of it.
      hit.excerpt = structuredClone(shown[at] && excerptOf(textsOf(shown[at].json), query));
      excerpts(reader.database).set(hit.key, hit.excerpt);
    }
  }
  return hits.flatMap(({ runId, seq, excerpt }): [string, Found][] =>
    excerpt ? [[runId, { excerpt, seq, exact: rank === 'exact' }]] : [],
  );
}

async function explain(reader: Reader, q: string, matches: Match[], runs: RunRow[]): Promise<Map<string, Found>> {
  const query = readQuery(q);
  const ranked = (rank: (typeof RANKS)[number]): string[] =>
    matches.filter((match) => RANKS[match.rank] === rank).map(({ id }) => id);
  const found = new Map<string, Found>();
  for (const rank of ['exact', 'words', 'start'] as const)
    for (const [id, where] of await foundInEvents(reader, ranked(rank), query, rank)) found.set(id, where);
  const [named, prefixed] = [ranked('named'), ranked('prefix')];
  const maskOf = await masksFor(reader, [...named, ...prefixed]);
  for (const run of runs.filter(({ id }) => named.includes(id) || prefixed.includes(id))) {
    const text = [shownName(maskOf(run.id), run), run.id].find((own) => storableName(own).startsWith(storableName(q)));
    if (text) found.set(run.id, { excerpt: excerptAt(text, 0, q.length), exact: named.includes(run.id) });
  }
  return found;
}

/** In the order asked for. */
export async function readRuns({ query }: Database, ids: readonly string[]): Promise<RunRow[]> {
  const rows = await query<RunColumns>(
    `select run.* from unnest($1::uuid[]) with ordinality as listed (wanted, nth),
       lateral (select ${RUN_COLUMNS} from runs where id = wanted limit 1) as run order by nth`,
    [ids],
  );
  return rows.map(toRunRow);
}

/** Of those of these runs that have events, and that the reader sees. */
export async function namesOf(reader: Reader, ids: readonly string[]): Promise<Map<string, string>> {
  const [runs, maskOf] = await Promise.all([readRuns(reader.database, ids), masksFor(reader, ids)]);
  return new Map(
    runs
      .filter(({ head, project }) => head && sees(reader.actor, project))
      .map((run) => [run.id, shownName(maskOf(run.id), run)]),
  );
}

export async function pageOfMatches(
  reader: Reader,
  q: string | undefined,
  matches: Match[],
): Promise<Omit<RunPage, 'nextCursor'>> {
  const runs = await readRuns(
    reader.database,
    matches.map(({ id }) => id),
  );
  if (q === undefined) return { runs, found: new Map() };
  const found = await explain(reader, q, matches, runs);
  return { runs: runs.filter(({ id }) => found.has(id)), found };
}

export async function runPage(
  reader: Reader,
  filter: RunFilter & { cursor?: string },
  limit: number,
): Promise<RunPage> {
  const { q, cursor } = filter;
  const matches = await matchingRuns(reader, filter, cursor === undefined ? FIRST : readCursor(cursor), limit + 1);
  const last = matches.length > limit && matches[limit - 1];
  return {
    ...(await pageOfMatches(reader, q, matches.slice(0, limit))),
    nextCursor: last ? `${last.rank}_${last.lastAt}_${last.id}` : null,
  };
}
