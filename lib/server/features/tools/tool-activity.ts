/** What a tool's writes have come to lately. The figures cover a bounded number of them, and say when that is not all. */
import type { ToolActivity } from '@/lib/api/tools/tools';
import type { Actor } from '@/lib/domain/access/roles';
import { totalsOf } from '@/lib/domain/tools/money';
import type { WriteOutcome } from '@/lib/domain/writes/outcome';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { eachProject, inProjects } from '@/lib/server/ledger/projects';
import { SENT_AT } from '@/lib/server/ledger/tables';
import { heldByPause } from '@/lib/server/ledger/writes';
import { masksAmounts } from '@/lib/server/visibility/payloads';

const MOST_WRITES = 20_000;

/** It steps through the index from one tool to the next. */
const TOOLS_WITH_WRITES = `
  with recursive known (name) as (
    (select tool from writes order by tool limit 1)
    union all select (select tool from writes where tool > name order by tool limit 1) from known where name is not null)
  select name from known where exists (
    select from (select project, effect from writes where tool = name order by ${SENT_AT} desc limit ${MOST_WRITES}) as latest
    where effect = 'write' and ${inProjects('$1')})
  limit 500`;

/** Those that an operator has declared as writes, and those that agents have declared and used. */
export async function writeTools({ database, tools }: Kernel, { projects }: Actor): Promise<string[]> {
  const used = (await database.query<[string]>(TOOLS_WITH_WRITES, [projects ?? null])).flat();
  const declared = tools.list().flatMap(({ name, effect }) => (effect === 'write' ? name : []));
  return [...new Set([...declared, ...used.filter((name) => !tools.named(name))])].sort();
}

const LATEST = `
  with latest as materialized (
    select outcome, currency, amount, correction, case when settled_by is not null then settled_at - at end as waited from writes
    where tool = $1 and ${SENT_AT} >= $2 and ${inProjects('$3')} order by ${SENT_AT} desc limit ${MOST_WRITES})
  select outcome, currency, count(*)::int, sum(amount)::text,
    (select percentile_disc(0.5) within group (order by waited) from latest), count(correction)::int
  from latest group by 1, 2 order by 2`;

export async function toolActivity(
  { database, tools }: Kernel,
  { projects }: Actor,
  tool: string,
  since: number,
): Promise<ToolActivity> {
  type Row = [
    WriteOutcome,
    currency: string | null,
    count: number,
    amount: string | null,
    medianWait: number | null,
    corrected: number,
  ];
  const rows = await database.query<Row>(LATEST, [tool, since, projects ?? null]);
  const hidesAmounts = masksAmounts(tools, tool);
  function tally(...outcomes: WriteOutcome[]): ToolActivity['done'] {
    const own = rows.filter(([outcome]) => outcomes.includes(outcome));
    const money = hidesAmounts
      ? []
      : totalsOf(own.flatMap(([, currency, , amount]) => (currency && amount ? { currency, amount } : [])));
    return { count: own.reduce((sum, [, , count]) => sum + count, 0), money };
  }
  return {
    done: tally('done'),
    declined: tally('declined'),
    unknown: tally('unknown'),
    held: tally('held'),
    corrected: rows.reduce((sum, row) => sum + row[5], 0),
    medianResolveMs: rows[0]?.[4] ?? undefined,
    latestOnly: rows.reduce((sum, [, , count]) => sum + count, 0) === MOST_WRITES ? MOST_WRITES : undefined,
  };
}

/** The tool's writes that a pause held and that still wait, however old. */
export async function countHeld({ database }: Kernel, { projects }: Actor, tool: string): Promise<number> {
  const [[count] = [0]] = await database.query<[number]>(
    `select count(*)::int from ${eachProject('$2')}, lateral (
       select id, length from runs where state in ('parked', 'blocked', 'stalled') and cause = 'held' and project = scope.project offset 0
     ) as run where (select tool from writes where run_id = run.id and seq = run.length - 1) = $1
       and ${heldByPause('run.id', 'run.length - 1')}`,
    [tool, projects ?? null],
  );
  return count;
}
