/** What the branches under a workflow have done, at any depth. It is summed from their rows, and reads no log. */
import type { CallCounts } from '@/lib/api/runs/runs';
import { familyRows } from '@/lib/server/ledger/family';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { storeCache } from '@/lib/server/platform/cache';
import type { Database } from '@/lib/server/platform/db/database';

const COUNTS = ['writes', 'copies', 'failures'] as const;

/** By run id. A run with no branches has no entry. */
type CountsUnder = Map<string, CallCounts>;

/** By root. Only an import can add to a family whose runs are all closed, and an open list asks every few seconds. */
const closedFamilies = storeCache<CountsUnder>(8_000_000, ({ size }) => 160 * (1 + size), 60_000);

/** The branches of these families, summed by the run that started them. The root is a group with no parent. */
const BY_PARENT = `
  select root, parent_id, (select parent_id from runs where id = siblings.parent_id), closed, ${COUNTS}
  from unnest($1::uuid[]) as root, lateral (
    select parent_id, bool_and(state = 'closed') as closed, ${COUNTS.map((count) => `sum(${count})::int as ${count}`)}
    from ${familyRows('root')} as run
    where project = coalesce((select project from runs where id = root), project) group by parent_id
  ) as siblings
  where exists (select from runs where root_id = root offset 0)`;

type Siblings = [root: string, parent: string | null, grandparent: string | null, closed: boolean, ...counts: number[]];

function addUp(groups: readonly Siblings[]): CountsUnder {
  const parentOf = new Map(groups.map(([, parent, grandparent]) => [parent, grandparent]));
  const under: CountsUnder = new Map();
  for (const [, parent, , , ...counts] of groups) {
    // A run names its own parent, so the chain could be a ring.
    const ancestors = new Set<string>();
    for (let id = parent; id && !ancestors.has(id); id = parentOf.get(id) ?? null) ancestors.add(id);
    for (const id of ancestors) {
      const sum = under.get(id) ?? { writes: 0, copies: 0, failures: 0 };
      for (const [at, count] of COUNTS.entries()) sum[count] += counts[at] ?? 0;
      under.set(id, sum);
    }
  }
  return under;
}

/** What each of a run's own branches has done, with those under it, by id. It is empty if none has anything to count. */
export async function countsByBranch(database: Database, run: RunRow): Promise<CountsUnder> {
  const under = await branchCounts(database, [run]);
  const all = under.get(run.id);
  if (!all || COUNTS.every((count) => all[count] === 0)) return new Map();
  const rows = await database.query<[string, number, number, number]>(
    `select id, ${COUNTS} from ${familyRows('$1::uuid')} as run where parent_id = $2 and project = $3`,
    [run.head?.parent?.root ?? run.id, run.id, run.project],
  );
  const counted = rows.map(([id, ...own]): [string, CallCounts] => {
    const sum = { writes: 0, copies: 0, failures: 0, ...under.get(id) };
    for (const [at, count] of COUNTS.entries()) sum[count] += own[at] ?? 0;
    return [id, sum];
  });
  return new Map(counted);
}

export async function branchCounts(database: Database, runs: readonly RunRow[]): Promise<CountsUnder> {
  const roots = new Set(runs.map(({ id, head }) => head?.parent?.root ?? id));
  const families = new Map([...roots].map((root) => [root, closedFamilies(database).get(root)]));
  const unread = [...roots].filter((root) => !families.get(root));
  const rows = unread.length > 0 ? await database.query<Siblings>(BY_PARENT, [unread]) : [];
  for (const root of new Set(rows.map(([root]) => root))) {
    const groups = rows.filter(([own]) => own === root);
    const under = addUp(groups);
    families.set(root, under);
    if (groups.every(([, , , closed]) => closed)) closedFamilies(database).set(root, under);
  }
  return new Map([...families.values()].flatMap((under) => [...(under ?? [])]));
}
