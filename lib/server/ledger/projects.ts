/** Which project a run is in, and the SQL that keeps a list to some projects. A `text[]` parameter that is null means all. */
import { type Column, type SQL, sql } from 'drizzle-orm';
import type { Actor } from '@/lib/domain/access/roles';
import { storeCache } from '@/lib/server/platform/cache';
import type { Database } from '@/lib/server/platform/db/database';
import { IS_ROOT } from './tables';

/** It steps through the index from one project to the next, so it costs as much as there are projects. */
export const PROJECTS_WITH_RUNS = `array(
  with recursive known (project) as (
    (select project from runs where ${IS_ROOT} order by project limit 1)
    union all
    select (select project from runs where ${IS_ROOT} and project > known.project order by project limit 1)
    from known where known.project is not null)
  select project from known where project is not null)`;

/** For `from`: a row `scope (project)` for each project. The indexes that lists go by are read one project at a time. */
export const eachProject = (parameter: string): string =>
  `unnest(coalesce(${parameter}::text[], ${PROJECTS_WITH_RUNS})) as scope (project)`;

/** For `where`, on a row of `runs` that was found some other way. */
export const inProjects = (parameter: string): string =>
  `(${parameter}::text[] is null or project = any (${parameter}::text[]))`;

/** For a row that is for a list of projects, or with null for all: whether the actor sees every one of them. */
export const withinProjectsOf = ({ projects }: Actor, column: Column): SQL | undefined =>
  projects && sql`${column} <@ ${sql.param(projects, column)}`;

/** Whether two runs, each given as a SQL expression for its id, exist in one project. */
export const shareProject = (one: string, other: string): string =>
  `(select project from runs where id = ${one}) = (select project from runs where id = ${other})`;

/** A run never changes project and its row is never deleted, so none of this goes stale. */
const known = storeCache<{ project: string }>(2_000_000, () => 200);

/** For a run that has been committed, so that its branches are checked against it with no read. */
export function rememberProject(database: Database, id: string, project: string): void {
  known(database).set(id, { project });
}

/** Undefined if there is no such run. */
export async function projectOfRun(database: Database, id: string): Promise<string | undefined> {
  const cached = known(database).get(id);
  if (cached) return cached.project;
  const [[project] = []] = await database.query<[string]>('select project from runs where id = $1', [id]);
  if (project !== undefined) rememberProject(database, id, project);
  return project;
}

/** Those of these runs that the actor sees. */
export async function runsSeen({ query }: Database, actor: Actor, ids: readonly string[]): Promise<Set<string>> {
  const found = await query<[string]>(
    `select wanted from unnest($1::uuid[]) as wanted where (select ${inProjects('$2')} from runs where id = wanted)`,
    [[...new Set(ids)], actor.projects ?? null],
  );
  return new Set(found.flat());
}

/** Every run that the actor sees and that has events, in one order. */
export async function everyRun({ query }: Database, actor: Actor, order: 'id' | 'started_at, id'): Promise<string[]> {
  const [[ids] = []] = await query<[string | null]>(
    `select string_agg(id::text, ',' order by ${order}) from runs where length > 0 and ${inProjects('$1')}`,
    [actor.projects ?? null],
  );
  return ids?.split(',') ?? [];
}
