/** The runs that a policy finds old enough, and which of them it must leave alone. The preview and the job both read this. */

import { NEEDS_A_PERSON } from '@/lib/domain/driving/causes';
import type { RunRecord } from '@/lib/domain/driving/run-record';
import { daysBefore, idleVerdict, type Periods } from '@/lib/domain/retention/retention';
import { familyRows } from '@/lib/server/ledger/family';
import { activitySlot } from '@/lib/server/ledger/run-row';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database } from '@/lib/server/platform/db/database';

export interface OldRun {
  /** The root of its family. */
  id: string;
  step: 'finish' | 'erase';
  /** It is old because nothing has happened in it since this time. */
  before: number;
  /** How many runs the step would change. */
  runs: number;
  kept: boolean;
}

const RUNS_PER_READ = 200;

const STOPPED = `state in ('${NEEDS_A_PERSON.join("', '")}')`;
const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
/** Of a run that a tool started: the outermost run. */
const OUTER_RUN = `substring(head from '"inside":"(${UUID})"')::uuid`;

/** Those of the roots `$1` that have a relative who needs a person: in the family, a fork or an origin, however far removed. */
const HELD_BACK = `
  with recursive kin (seed, top) as (
    select id, id from unnest($1::uuid[]) as id
    union
    select seed, (select coalesce(root_id, id) from runs where id = link.other)
    from kin, lateral ${familyRows('kin.top')} as member, lateral (
      select substring(ref from '^${UUID}$')::uuid from events where run_id = member.id and seq = 0 and ref is not null
      union all (select run_id from events where ref = member.id::text and seq = 0 offset 0)
      union all select ${OUTER_RUN}
    ) as link (other) where link.other is not null)
  select distinct seed from kin, lateral ${familyRows('kin.top')} as member
  where ${STOPPED} or member.id = any ($2::uuid[])
    or exists (select from writes where run_id = member.id and outcome in ('unknown', 'held', 'released') offset 0)
    or exists (select from reviews where run_id = member.id and closed_at is null offset 0)
    or exists (select from proposals where run_id = member.id and seq = member.length - 1 and status = 'pending' offset 0)
    or exists (select from broken_runs where run_id = member.id offset 0)`;

/** Nothing leads from a run to those that its tools started, so the few that need a person are asked where they belong. */
const OUTER_RUNS = `select distinct ${OUTER_RUN} from runs where ${STOPPED} and ${OUTER_RUN} is not null`;

export const outerRunsInNeed = async ({ query }: Database): Promise<string[]> =>
  (await query<[string]>(OUTER_RUNS)).flat();

export async function heldBack(
  { query }: Database,
  roots: readonly string[],
  outer: readonly string[],
): Promise<Set<string>> {
  return new Set(roots.length === 0 ? [] : (await query<[string]>(HELD_BACK, [roots, outer])).flat());
}

/** The limit comes before the filter, so that a page costs the same however few of its runs are wanted. */
const PAGE = `
  select page.id, page.slot, page.last_at, case when wanted and $1 = 'idle' then page.record end, family.* from (
    select id, slot, last_at, record, project = $5 and root_id is null and length > 0 and not erased as wanted from runs
    where state = $1 and slot >= $2 and slot <= $4 and (slot, id) > ($2, $3) order by slot, id limit ${RUNS_PER_READ}
  ) as page left join lateral (
    select count(*) filter (where not erased)::int, bool_and(state = 'closed'), max(last_at)
    from ${familyRows('page.id')} as member where wanted
  ) as family on true order by page.slot, page.id`;

type Row = [
  id: string,
  slot: number,
  lastAt: number,
  record: string | null,
  runs: number,
  allClosed: boolean,
  latest: number,
];

function verdictOn(
  step: OldRun['step'],
  [, , lastAt, record, runs, allClosed, latest]: Row,
  before: number,
): ReturnType<typeof idleVerdict> {
  if (runs === 0) return undefined;
  if (step === 'finish') return idleVerdict(JSON.parse(record ?? '') as RunRecord, lastAt, before, storeTime());
  return latest >= before ? undefined : allClosed ? 'due' : 'kept';
}

/** Oldest first, a page at a time. A thread that is finished now is erased only once it has been closed for long enough. */
export async function* oldRuns(database: Database, project: string, periods: Periods): AsyncGenerator<OldRun[]> {
  const steps = [
    ['finish', 'idle', periods.finishIdleDays],
    ['erase', 'closed', periods.eraseClosedDays],
  ] as const;
  for (const [step, state, days] of steps) {
    if (days === null) continue;
    const before = daysBefore(storeTime(), days);
    const outer = await outerRunsInNeed(database);
    for (let after: unknown[] | undefined = [-Number.MAX_SAFE_INTEGER, '0'.repeat(32)]; after; ) {
      const rows: Row[] = await database.query<Row>(PAGE, [state, ...after, activitySlot(before), project]);
      const old = rows.flatMap((row): OldRun[] => {
        const verdict = verdictOn(step, row, before);
        return verdict ? [{ id: row[0], step, before, runs: row[4], kept: verdict === 'kept' }] : [];
      });
      const held = await heldBack(
        database,
        old.map(({ id }) => id),
        outer,
      );
      yield old.map((run) => ({ ...run, kept: run.kept || held.has(run.id) }));
      const last = rows[RUNS_PER_READ - 1];
      after = last && [last[1], last[0]];
    }
  }
}
