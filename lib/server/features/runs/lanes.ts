/** The branches of a fan-out, and those anywhere under a workflow that need a person. */

import type { Lanes, PendingBranches } from '@/lib/api/runs/lanes';
import type { CallCounts } from '@/lib/api/runs/runs';
import type { Lane } from '@/lib/api/runs/timeline';
import { runId as runIdSchema } from '@/lib/domain/log/event-schema';
import { readRuns } from '@/lib/server/features/search/run-page';
import type { Place } from '@/lib/server/ledger/place';
import { shareProject } from '@/lib/server/ledger/projects';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { existingRun, type Reader, shownEvents } from '@/lib/server/visibility/shown-events';
import { countsByBranch } from './branch-counts';
import { runMarks } from './marks';
import { runItems } from './run-list';
import type { ReadStep } from './steps';

const EVENTS_PER_PAGE = 100;
const PENDING_LISTED = 20;

/** These steps of `run`, with what each branch has done on the step that starts it. */
export async function withLanes(reader: Reader, run: RunRow, read: readonly ReadStep[]): Promise<ReadStep[]> {
  const ids = new Set(read.flatMap(({ first }) => runIdSchema.safeParse(first.brief.child).data ?? []));
  if (ids.size === 0) return [...read];
  const begun = (await readRuns(reader.database, [...ids])).filter(
    ({ head, project }) => head && project === run.project,
  );
  const lanes = new Map(
    (await runItems(reader, begun)).map((item, at): [string | undefined, Lane] => {
      const { head, record } = begun[at] as RunRow;
      const writes = record.summary.writes + (item.inBranches?.writes ?? 0);
      return [item.id, { ...item, writes, inherited: head?.parent?.run !== run.id }];
    }),
  );
  return read.map((item) => {
    const lane = lanes.get(item.first.brief.child);
    if (!lane) return item;
    const durationMs = lane.inherited ? undefined : Math.max(0, lane.lastAt - item.step.at);
    return { ...item, step: { ...item.step, lane, durationMs } };
  });
}

/** What the run's own branches have done, by the step that starts each. */
export async function branchWork(reader: Reader, run: RunRow): Promise<Map<number, CallCounts>> {
  const { branches } = await runMarks(reader, run);
  const counts = branches.size > 0 ? [...(await countsByBranch(reader.database, run))] : [];
  return new Map(counts.flatMap(([id, own]) => (branches.has(id) ? [[branches.get(id) as number, own] as const] : [])));
}

/** Only the branches that wrote, or were given a copy of a write. */
export async function branchWrites(reader: Reader, run: RunRow): Promise<Map<number, CallCounts>> {
  return new Map([...(await branchWork(reader, run))].filter(([, { writes, copies }]) => writes + copies > 0));
}

/** What two branches are compared by. Their ids and names say nothing of their work. */
export function laneSubstance(lane: Lane | undefined): object | undefined {
  return lane && { call: lane.headline?.text, outcome: lane.headline?.outcome, writes: lane.writes + lane.copies };
}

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
