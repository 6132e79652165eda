/**
 * The runs that a filter matches, newest activity first, in statements whose time does not grow with the store.
 * A rare term gives its few runs, which are then sorted. A common one is looked for in the newest runs, a slice at a time.
 */

import type { RunFilter } from '@/lib/api/runs/runs';
import { narrowed, type Projects } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { NEEDS_A_PERSON, RUN_STATES, type RunState } from '@/lib/domain/driving/causes';
import { readQuery, tagCode } from '@/lib/domain/search/search-text';
import { runsByIdPrefix } from '@/lib/server/ledger/find-run';
import { eachProject, inProjects } from '@/lib/server/ledger/projects';
import { activitySlot } from '@/lib/server/ledger/run-row';
import { IS_ROOT } from '@/lib/server/ledger/tables';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database } from '@/lib/server/platform/db/database';
import { storableName } from './run-indexer';

/** Why a run matches a search, best first. Without a search, every run is `named`. */
export const RANKS = ['named', 'exact', 'words', 'start', 'prefix'] as const;

/** A place in the order of matches. */
export interface Position {
  rank: number;
  lastAt: number;
  id: string;
}

type Place = Omit<Position, 'rank'>;

export interface Match extends Position {
  state: RunState;
}

export const FIRST: Position = { rank: 0, lastAt: 1e15 - 1, id: 'ffffffff-ffff-ffff-ffff-ffffffffffff' };

/** These runs, or with too many to list, those that have a chunk with all these terms. */
type RunSet = { ids: string[]; codes?: undefined } | { ids?: undefined; codes: number[] };

/** Runs that one statement looks at, and the slices of a first walk. */
const SLICE = { listed: 2000, walked: 500, first: 3 };
/** Chunks that are listed before a walk is tried, and after. */
const LISTED = { first: 2500, atMost: 25_000 };
/** A shorter start of an id is more likely an order number, and ranks last. */
const SURE_ID_LENGTH = 8;
const MOST_BY_PREFIX = 1000;

interface Selection {
  within: RunSet[];
  except: RunSet[];
  state: RunState | undefined;
  from: number;
  projects: Projects;
}

type Row = [id: string, lastAt: number, state: RunState, nth?: number, matches?: boolean];

/** The `offset` keeps the planner to the run's own chunks. */
const holds = (codes: string): string =>
  `exists (select from (select terms from search_chunks where run_id = run.id offset 0) as own where terms @> ${codes} offset 0)`;

/** Takes `$1` to `$5`, and gives what follows them. */
function conditions({ within, except }: Selection): { where: string; params: unknown[] } {
  const params: unknown[] = [];
  const test = ({ ids, codes }: RunSet): string => {
    const param = `$${5 + params.push(ids ?? codes)}`;
    return ids ? `run.id in (select unnest(${param}::uuid[]))` : holds(`${param}::int[]`);
  };
  const tests = [...within.map(test), ...except.map((set) => `not ${test(set)}`)];
  return { where: ['last_at >= $3', 'state = coalesce($4, state)', inProjects('$5'), ...tests].join(' and '), params };
}

async function sortListed(
  database: Database,
  ids: string[],
  selection: Selection,
  after: Place,
  limit: number,
): Promise<Row[]> {
  const { where, params } = conditions(selection);
  const rows: Row[] = [];
  for (let at = 0; at < ids.length; at += SLICE.listed) {
    const found = await database.query<Row>(
      `select id, last_at, state from unnest($${params.length + 6}::uuid[]) as listed,
         lateral (select id, last_at, state, project from runs where id = listed limit 1) as run
       where (last_at, id) < ($1, $2) and ${where} order by last_at desc, id desc limit $${params.length + 7}`,
      [
        after.lastAt,
        after.id,
        selection.from,
        selection.state ?? null,
        selection.projects ?? null,
        ...params,
        ids.slice(at, at + SLICE.listed),
        limit,
      ],
    );
    rows.push(...found);
  }
  return rows.sort(([a, aAt], [b, bAt]) => bAt - aAt || (a < b ? 1 : -1)).slice(0, limit);
}

/** The next `size` runs after `($1, $2)`. A stretch of an index is read for each project, and the stretches are merged. */
function newest({ within, except, state, projects }: Selection, slot: string, size: string): string {
  const searched = within.length + except.length > 0;
  const [runs, isNext] = ['select id, last_at, state, project, slot from runs', '(last_at, id) < ($1, $2)'];
  const first = `slot desc, last_at desc, id desc limit ${size}::int`;
  if (searched && !state && !projects)
    return `${runs} where slot <= ${slot} and ${isNext} and length > 0 order by ${first}`;

  // A branch is listed when it needs a person or is searched for. Otherwise its parent stands for it.
  const roots = searched || (state && NEEDS_A_PERSON.includes(state)) ? '' : `and ${IS_ROOT}`;
  const states = state ? '$4' : `'${RUN_STATES.join("', '")}'`;
  const [stretches, key, own] =
    state || searched
      ? [`unnest(array[${states}]::text[]) as wanted (state),`, 'state, project', 'wanted.state, scope.project']
      : ['', 'project', 'scope.project'];
  // A range leaves the planner only that index. With `=` it may scan every run in search of a state that few are in.
  return `select found.* from ${stretches} ${eachProject('$5')}, lateral (
      ${runs} where (${key}, slot) <= (${own}, ${slot}) and (${key}, slot) >= (${own}, '-infinity')
        and ${isNext} and length > 0 ${roots}
      order by ${key.replace(',', ' desc,')} desc, ${first}
    ) as found order by ${first}`;
}

/** `next` is where to go on from, if it stopped only because it had looked at `slices` slices, or found the first empty. */
async function walkNewest(
  database: Database,
  selection: Selection,
  after: Place,
  limit: number,
  slices: number,
): Promise<{ rows: Row[]; next?: Place }> {
  const { state, from, projects } = selection;
  const { where, params } = conditions(selection);
  const [slot, size, wanted] = [6, 7, 8].map((nth) => `$${params.length + nth}`) as [string, string, string];
  const text = `
    select * from (
      select id, last_at, state, (row_number() over ())::int as nth, ${where} as matches
      from (${newest(selection, slot, size)}) as run
    ) as slice where matches or nth = ${size}::int limit ${wanted}`;
  const rows: Row[] = [];
  let { id, lastAt } = after;
  for (let nth = 0; nth < slices; nth++) {
    const left = limit - rows.length;
    const slice = params.length === 0 ? Math.min(left, SLICE.listed) : SLICE.walked;
    const found = await database.query<Row>(text, [
      lastAt,
      id,
      from,
      state ?? null,
      projects ?? null,
      ...params,
      activitySlot(lastAt),
      slice,
      left,
    ]);
    rows.push(...found.filter(([, , , , matches]) => matches));
    const last = found.at(-1);
    if (rows.length === limit || last?.[3] !== slice || last[1] < from) return { rows };
    [id, lastAt] = last;
    // Busy agents outrun the index, and then the next slices hold no match either.
    if (rows.length === 0 && Number.isFinite(slices)) break;
  }
  return { rows, next: { id, lastAt } };
}

async function select(
  database: Database,
  selection: Selection,
  after: Place,
  limit: number,
  slices = SLICE.first,
): Promise<Row[]> {
  const [fewest] = selection.within
    .filter(({ ids }) => ids)
    .sort((a, b) => (a.ids?.length ?? 0) - (b.ids?.length ?? 0));
  if (fewest?.ids)
    return sortListed(
      database,
      fewest.ids,
      { ...selection, within: selection.within.filter((set) => set !== fewest) },
      after,
      limit,
    );
  const { rows, next } = await walkNewest(database, selection, after, limit, slices);
  if (!next) return rows;
  // Its matches are not among the newest runs, so a long list may yet be quicker than walking on.
  const within: RunSet[] = [];
  for (const set of selection.within) within.push(set.codes ? await runsWith(database, set.codes, LISTED.atMost) : set);
  return [
    ...rows,
    ...(await select(database, { ...selection, within }, next, limit - rows.length, Number.POSITIVE_INFINITY)),
  ];
}

async function runsWith({ query }: Database, codes: number[], most: number): Promise<RunSet> {
  const [[count, ids] = [0, null]] = await query<[number, string | null]>(
    `select count(*)::int, case when count(*) < $2 then string_agg(id::text, ' ') end from search_hits($1, $2) as id`,
    [codes, most],
  );
  return count === most ? { codes } : { ids: [...new Set(ids?.split(' '))] };
}

async function byName({ query }: Database, name: string, through: string, projects: Projects): Promise<string[]> {
  const rows = await query<[string]>(
    `select run_id from search_runs where name ~>=~ $1 and name ~<=~ $2
       and ($3::text[] is null or (select ${inProjects('$3')} from runs where id = run_id))
     order by name using ~<~ limit ${MOST_BY_PREFIX}`,
    [name, through, projects ?? null],
  );
  return rows.flat();
}

/** One for each of `RANKS`. */
function rankedSets(database: Database, q: string, projects: Projects): (() => Promise<RunSet>)[] {
  const { codes, startCodes, exact } = readQuery(q);
  const name = storableName(q);
  const named = async (through: string, shortestId: number): Promise<RunSet> => {
    const byId = q.length >= shortestId ? await runsByIdPrefix(database, q, MOST_BY_PREFIX, projects) : [];
    return { ids: [...new Set([...byId, ...(await byName(database, name, through, projects))])] };
  };
  // Text can fold to nothing, as a lone accent does.
  if (codes.length === 0) return [];
  return [
    () => named(name, SURE_ID_LENGTH),
    () => runsWith(database, [exact, ...codes], LISTED.first),
    () => runsWith(database, codes, LISTED.first),
    async () => (startCodes.length > 0 ? runsWith(database, startCodes, LISTED.first) : { ids: [] }),
    () => named(`${name}\u{10ffff}`, 4),
  ];
}

/** The first `limit` matches after `after`, in the actor's projects. */
export async function matchingRuns(
  { database, actor }: { database: Database; actor: Actor },
  filter: RunFilter,
  after: Position,
  limit: number,
): Promise<Match[]> {
  const { q, state, from = 0, to = FIRST.lastAt, idle } = filter;
  const projects = narrowed(actor, filter.project);
  const before = Math.min(to, idle === undefined ? to : storeTime() - idle);
  const tags: RunSet[] = [];
  for (const kind of ['tool', 'agent', 'label'] as const) {
    const name = filter[kind];
    if (name !== undefined) tags.push(await runsWith(database, [tagCode(kind, name)], LISTED.first));
  }

  const matches: Match[] = [];
  const except: RunSet[] = [];
  for (const [rank, read] of (q === undefined ? [undefined] : rankedSets(database, q, projects)).entries()) {
    if (matches.length === limit) break;
    const set = await read?.();
    if (set?.ids?.length === 0) continue;
    if (rank >= after.rank) {
      const start =
        rank === after.rank && after.lastAt < before
          ? after
          : { rank, lastAt: before, id: FIRST.id.replaceAll('f', '0') };
      const rows = await select(
        database,
        { within: set ? [set, ...tags] : tags, except, state, from, projects },
        start,
        limit - matches.length,
      );
      for (const [id, lastAt, state] of rows) matches.push({ rank, id, lastAt, state });
    }
    if (set) except.push(set);
  }
  return matches;
}
