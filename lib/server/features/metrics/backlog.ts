/** What is waiting in the store. Each figure is read from an index and stops at a limit, so a scrape's cost is flat. */

import { type Cause, causesWhere } from '@/lib/domain/driving/causes';
import { eachProject } from '@/lib/server/ledger/projects';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database } from '@/lib/server/platform/db/database';

export const COUNT_LIMIT = 1000;

const STOPPED_CAUSES = causesWhere(({ inbox }) => inbox);

const STOPPED = `
  select wanted.cause, count, oldest from unnest($1::text[]) as wanted (cause), lateral (
    select least(count(*), ${COUNT_LIMIT})::int as count, min(last_at) as oldest from ${eachProject('null')}, lateral (
      select last_at from runs
      where state in ('parked', 'blocked', 'stalled') and cause = wanted.cause and project = scope.project and length > 0
      order by slot limit ${COUNT_LIMIT}) as found) as tally`;

const counted = (rows: string): string =>
  `(select count(*)::int from (select from ${rows} limit ${COUNT_LIMIT}) as found)`;

/** Only each endpoint's next alerts are read, since one may be queued ahead of time for every open case. */
const FAILING = `endpoints, lateral (
  select result from deliveries where endpoint_id = endpoints.id and status = 'pending' order by next_at limit ${COUNT_LIMIT}
) as due where result is not null`;

/** Alerts since $1 that will never be delivered. */
const REFUSED = `deliveries where at > $1 and status = 'failed' and kind <> 'test'`;
const REFUSED_COUNTS_MS = 3_600_000;

const OTHERS = `select ${counted(FAILING)} + ${counted(REFUSED)}, ${counted('broken_runs')}`;

export interface Backlog {
  stopped: [cause: Cause, count: number, oldest: number | null][];
  failingAlerts: number;
  brokenRuns: number;
}

export async function readBacklog({ query }: Database): Promise<Backlog> {
  const stopped = await query<Backlog['stopped'][number]>(STOPPED, [STOPPED_CAUSES]);
  const [[failingAlerts, brokenRuns] = [0, 0]] = await query<[number, number]>(OTHERS, [
    storeTime() - REFUSED_COUNTS_MS,
  ]);
  return { stopped, failingAlerts, brokenRuns };
}
