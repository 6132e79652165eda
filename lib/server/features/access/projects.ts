/** A project exists once a live token or a run is in it. */
import type { Actor } from '@/lib/domain/access/roles';
import { PROJECTS_WITH_RUNS } from '@/lib/server/ledger/projects';
import type { Database } from '@/lib/server/platform/db/database';

const IN_USE = `select unnest(${PROJECTS_WITH_RUNS}) union select project from tokens where project is not null and revoked_at is null`;

/** Those that the actor sees, by name. */
export async function listProjects({ query }: Database, { projects }: Actor): Promise<string[]> {
  return projects ?? (await query<[string]>(IN_USE)).flat().sort();
}
