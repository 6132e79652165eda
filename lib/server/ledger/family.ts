/**
 * A workflow with its branches and child workflows is one family, and any other run is a family of one. These reads go
 * by the index on `root_id`, so they cost as much as the family is large, whatever the store holds.
 */
import type { RunState } from '@/lib/domain/driving/causes';
import type { Database } from '@/lib/server/platform/db/database';

/** The runs of the family whose root is the SQL expression `root`. The `offset` keeps the planner to the indexes. */
export const familyRows = (root: string): string =>
  `(select * from runs where id = ${root} and root_id is null and length > 0
    union all (select * from runs where root_id = ${root} and length > 0 offset 0))`;

export interface FamilyExtent {
  root: string;
  /** Those of the runs asked about that belong to it. */
  asked: string[];
  /** Its runs other than the root. */
  branches: number;
  events: number;
  /** Its runs that are erased. */
  erased: number;
}

/** One for each family that these runs belong to. A run that does not exist is an empty family. */
export async function familyExtents({ query }: Database, ids: readonly string[]): Promise<FamilyExtent[]> {
  const rows = await query<[string, string, number, number, number]>(
    `select root, asked, extent.* from (
       select coalesce((select root_id from runs where id = wanted), wanted) as root, string_agg(wanted::text, ' ') as asked
       from unnest($1::uuid[]) as wanted group by 1
     ) as family, lateral (
       select count(root_id)::int, coalesce(sum(length), 0)::int, count(*) filter (where erased)::int
       from ${familyRows('root')} as run
     ) as extent`,
    [ids],
  );
  return rows.map(([root, asked, branches, events, erased]) => ({
    root,
    asked: asked.split(' '),
    branches,
    events,
    erased,
  }));
}

export async function familyOf(database: Database, id: string): Promise<FamilyExtent> {
  return (await familyExtents(database, [id]))[0] as FamilyExtent;
}

export interface FamilyMember {
  id: string;
  length: number;
  state: RunState;
  erased: boolean;
}

/** The branches, and then the root. */
export async function familyMembers({ query }: Database, root: string): Promise<FamilyMember[]> {
  const rows = await query<[string, number, RunState, boolean]>(
    `select id, length, state, erased from ${familyRows('$1::uuid')} as run order by root_id nulls last`,
    [root],
  );
  return rows.map(([id, length, state, erased]) => ({ id, length, state, erased }));
}
