/** Which cases are in each of the inbox's groups. Each is read from a partial index, so idle and closed runs cost it nothing. */

import type { InboxFilter } from '@/lib/api/cases/case-requests';
import { narrowed } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { type CauseRule, causesWhere, type InboxGroup } from '@/lib/domain/driving/causes';
import type { Place } from '@/lib/server/ledger/place';
import { eachProject, inProjects } from '@/lib/server/ledger/projects';
import { SLOT_MS } from '@/lib/server/ledger/run-row';
import { heldByPause } from '@/lib/server/ledger/writes';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database } from '@/lib/server/platform/db/database';

/** A run that a person has just unparked is left alone this long, for its application to invoke it again. */
const RETRY_GRACE_MS = 15 * 60_000;
/** Of one cause in one project. Counts and filters cover the oldest so many. */
export const MOST_CASES = 20_000;

/** The causes that fit, as a list in SQL. */
const listOf = (fits: (rule: CauseRule) => unknown): string => `'${causesWhere(fits).join("', '")}'`;

/** The position that a stopped run is about: its open call or wait, or else the write that it has just made, or its last event. */
const CASE_SEQ = `case when cause in (${listOf((rule) => rule.atLastEvent)})
  then coalesce((select seq from writes where run_id = runs.id and seq = length - 2), length - 1)
  else (record::json -> 'summary' -> 'fold' ->> 'statusSeq')::int end`;

const stopped =
  (group: InboxGroup) =>
  (limit: string): string =>
    `
  select run.* from unnest(array[${listOf((rule) => rule.inbox === group)}]) as wanted (cause), ${eachProject('$2')}, lateral (
    select id, ${CASE_SEQ} as seq, last_at as since from runs
    where length > 0 and state in ('parked', 'blocked', 'stalled') and cause = wanted.cause and project = scope.project
      and slot <= case when wanted.cause in (${listOf((rule) => rule.awaitsInvoke)})
        then ($1::float8 - ${RETRY_GRACE_MS}) / ${SLOT_MS} else 'infinity' end
      and not exists (select from proposals where run_id = runs.id and seq = length - 1 and status = 'pending' offset 0)
    order by slot limit ${limit}
  ) as run`;

const CANDIDATES: Record<InboxGroup, (limit: string) => string> = {
  parked: stopped('parked'),
  held: stopped('held'),
  stalled: stopped('stalled'),
  blocked: stopped('blocked'),
  approval: () => `
    select run_id as id, seq, at as since from proposals
    where status = 'pending' and (select length = seq + 1 and state <> 'in_flight' and ${inProjects('$2')} from runs where id = run_id)`,
  waiting: stopped('waiting'),
  // A write that is still open is either in flight, or in a group above with its reviews beside it.
  review: () => `
    select run_id as id, seq, at as since from reviews
    where closed_at is null and
      (select (length > seq + 1 or state in ('idle', 'closed')) and ${inProjects('$2')} from runs where id = run_id)
      and not exists (
        select from reviews as twin where twin.run_id = reviews.run_id and twin.seq = reviews.seq
          and twin.closed_at is null and (twin.at, twin.kind) < (reviews.at, reviews.kind) offset 0)`,
};

/** `paused` keeps the writes that a pause held. */
export type CaseFilter = InboxFilter & { paused?: boolean };

/** For the first six parameters of a statement that uses `casesIn`. */
export function filterParams(
  actor: Actor,
  { project, tool, finding, older = 0, paused = false }: CaseFilter,
): unknown[] {
  return [storeTime(), narrowed(actor, project) ?? null, tool ?? null, finding ?? null, older, paused];
}

/** A group's cases that pass the filter, with what it goes by. With no filter, only the oldest `wanted` are read. */
export function casesIn(group: InboxGroup, wanted: string): string {
  const limit = `case when $3::text is null and $4::text is null and not $6::bool then ${wanted} else ${MOST_CASES} end`;
  return `select * from (
    select '${group}' as grp, found.*, write.*, (select finding from lookups where run_id = found.id and seq = found.seq) as finding,
      coalesce(write.outcome = 'held' and ${heldByPause('found.id', 'found.seq')}, false) as paused
    from (${CANDIDATES[group](limit)}) as found left join lateral (
      select tool, outcome, amount, currency from writes where run_id = found.id and seq = found.seq limit 1) as write on true
    offset 0) as facts
  where ($3::text is null or tool = $3) and ($4::text is null or finding = $4) and ($5::float8 = 0 or since <= $1::float8 - $5) and (paused or not $6)`;
}

/** Oldest first. */
export async function inboxPlaces(
  { query }: Database,
  actor: Actor,
  groups: InboxGroup[],
  filter: CaseFilter,
): Promise<Place[]> {
  const cases = groups.map((group) => `(${casesIn(group, `${MOST_CASES}`)})`).join(' union all ');
  const rows = await query<[string, number]>(
    `select id, seq from (${cases}) as item order by since, id`,
    filterParams(actor, filter),
  );
  return rows.map(([runId, seq]) => ({ runId, seq }));
}
