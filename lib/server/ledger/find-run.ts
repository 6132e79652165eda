/** The one run that a person means by a run id, the start of one, or a thread's name. A whole name beats the start of an id. It never guesses between two. */
import type { Projects } from '@/lib/domain/access/projects';
import { Refusal } from '@/lib/domain/refusal';
import type { Database } from '@/lib/server/platform/db/database';
import { inProjects } from './projects';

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

export async function findRun(database: Database, given: string, projects: Projects): Promise<string> {
  const byId = await runsByIdPrefix(database, given, LISTED, projects);
  const isWholeId = given.replaceAll('-', '').length === 32 && byId.length === 1;
  const named = `select id from runs where name = $1 and ${inProjects('$2')} limit ${LISTED}`;
  const byName = isWholeId
    ? []
    : (await database.query<[string]>(named, [JSON.stringify(given), projects ?? null])).flat();

  const ids = byName.length > 0 ? byName : byId;
  const [only] = ids;
  if (!only) throw new Refusal('unknown_run', `No run has the id or thread ${JSON.stringify(given)}.`);
  if (ids.length > 1)
    throw new Refusal('bad_request', `${JSON.stringify(given)} matches several runs, such as ${ids.join(', ')}.`);
  return only;
}
