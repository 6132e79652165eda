/** The one run that a person means by a run id, the start of one, or a name. A whole name beats the start of an id. It never guesses between two. */
import type { Projects } from '@/lib/domain/access/projects';
import { plainRunId, projectRunId } from '@/lib/domain/driving/run-id';
import { Refusal } from '@/lib/domain/refusal';
import type { Database } from '@/lib/server/platform/db/database';
import { eachProject, inProjects } from './projects';

const LISTED = 5;

export async function runsByIdPrefix(
  { query }: Database,
  given: string,
  limit: number,
  projects: Projects,
): Promise<string[]> {
  const hex = /^[0-9a-f][0-9a-f-]*$/i.test(given) ? given.replaceAll('-', '') : '';
  if (!hex || hex.length > 32) return [];
  const text = `select id from runs where length > 0 and id between $1 and $2 and ${inProjects('$4')} order by id limit $3`;
  return (await query<[string]>(text, [hex.padEnd(32, '0'), hex.padEnd(32, 'f'), limit, projects ?? null])).flat();
}

/** A run is known by the name that it shows, and by the one that its id was made from, such as a workflow's `id`. */
async function runsByName({ query }: Database, name: string, projects: Projects): Promise<string[]> {
  const seen = await query<[string]>(`select project from ${eachProject('$1')}`, [projects ?? null]);
  const plain = plainRunId(name);
  const ids = [plain, ...seen.map(([project]) => projectRunId(project, plain))];
  const text = `select id from runs where (name = $1 or id = any ($2::uuid[])) and length > 0 and ${inProjects('$3')} limit ${LISTED}`;
  return (await query<[string]>(text, [JSON.stringify(name), ids, projects ?? null])).flat();
}

export async function findRun(database: Database, given: string, projects: Projects): Promise<string> {
  const byId = await runsByIdPrefix(database, given, LISTED, projects);
  const isWholeId = given.replaceAll('-', '').length === 32 && byId.length === 1;
  const byName = isWholeId ? [] : await runsByName(database, given, projects);

  const ids = byName.length > 0 ? byName : byId;
  const [only] = ids;
  if (!only) throw new Refusal('unknown_run', `No run has the id or thread ${JSON.stringify(given)}.`);
  if (ids.length > 1)
    throw new Refusal('bad_request', `${JSON.stringify(given)} matches several runs, such as ${ids.join(', ')}.`);
  return only;
}
