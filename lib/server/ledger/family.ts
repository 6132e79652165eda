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

export interface FamilyMember {
  id: string;
  state: RunState;
  erased: boolean;
}

/**
 * Of the family that this run is in: the branches, and then the root. A branch can be imported before any run has its
 * root's id, so that run may be another project's, and is then no relative.
 */
export async function familyMembers({ query }: Database, id: string): Promise<FamilyMember[]> {
  const rows = await query<[string, RunState, boolean]>(
    `select run.* from (select coalesce(root_id, id) as root, project from runs where id = $1) as family, lateral (
       select id, state, erased from ${familyRows('root')} as run where project = family.project order by root_id nulls last
     ) as run`,
    [id],
  );
  return rows.map(([id, state, erased]) => ({ id, state, erased }));
}

/** Every run under this one at any depth, each with the branch of this run that it is, or is under. */
export async function runsUnder({ query }: Database, id: string): Promise<Map<string, string>> {
  const rows = await query<[string, string]>(
    `with recursive kin as (
       select run.* from (select coalesce(root_id, id) as root, project from runs where id = $1) as family, lateral (
         select id, parent_id from ${familyRows('root')} as run where project = family.project and id <> $1
       ) as run
     ), under as (
       select id, id as branch from kin where parent_id = $1
       union select kin.id, branch from kin join under on kin.parent_id = under.id
     ) select id, branch from under`,
    [id],
  );
  return new Map(rows);
}
