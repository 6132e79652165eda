/** The branches of a fan-out, and those anywhere under a workflow that need a person. */

import type { Lanes, PendingBranches } from '@/lib/api/runs/lanes';
import { runId as runIdSchema } from '@/lib/domain/log/event-schema';
import { readRuns } from '@/lib/server/features/search/run-page';
import type { Place } from '@/lib/server/ledger/place';
import { shareProject } from '@/lib/server/ledger/projects';
import { existingRun, type Reader, shownEvents } from '@/lib/server/visibility/shown-events';
import { runItems } from './run-list';

const EVENTS_PER_PAGE = 100;
const PENDING_LISTED = 20;

/** Of the fan-out that holds this event. A large one is read in pages, counted from its start. */
export async function lanesAt(reader: Reader, { runId, seq }: Place): Promise<Lanes> {
  const { project } = await existingRun(reader, runId);
  const page = await reader.database.query<[number, string]>(
    `select event.* from (
       select seq + 1 + greatest($2 - seq - 1, 0) / ${EVENTS_PER_PAGE} * ${EVENTS_PER_PAGE} as first from events
       where run_id = $1 and seq <= $2 and kind = 'MapFannedOut' order by seq desc limit 1
     ) as fan, lateral (
       select seq, kind from events where run_id = $1 and seq >= first order by seq limit ${EVENTS_PER_PAGE + 1}
     ) as event`,
    [runId, seq],
  );
  const end = page.findIndex(([, kind]) => !kind.startsWith('MapIteration'));
  const own = end < 0 ? page : page.slice(0, end);
  const starts = own.slice(0, EVENTS_PER_PAGE).filter(([, kind]) => kind === 'MapIterationStarted');
  const events = await shownEvents(
    reader,
    starts.map(([at]) => ({ runId, seq: at })),
  );
  const indexes = new Map(
    events.flatMap(({ envelope: { event } }): [string, number][] =>
      event.kind === 'MapIterationStarted' && runIdSchema.safeParse(event.payload.child_run).success
        ? [[event.payload.child_run, event.payload.index]]
        : [],
    ),
  );
  // A log can name any run as its branch.
  const named = await readRuns(reader.database, [...indexes.keys()]);
  const begun = named.filter((run) => run.head && run.project === project);
  const lanes = (await runItems(reader, begun)).map((run) => ({ index: indexes.get(run.id) ?? 0, run }));
  return { lanes, next: own[EVENTS_PER_PAGE]?.[0] };
}

export async function pendingBranches(reader: Reader, root: string): Promise<PendingBranches> {
  const found = await reader.database.query<[string]>(
    `select id from runs as branch where root_id = $1 and state in ('parked', 'blocked') and ${shareProject('$1', 'branch.id')}
     order by started_at, id limit ${PENDING_LISTED + 1}`,
    [root],
  );
  const runs = await readRuns(reader.database, found.flat().slice(0, PENDING_LISTED));
  return { runs: await runItems(reader, runs), more: found.length > PENDING_LISTED };
}
