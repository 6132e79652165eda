/** A fork of a graph, a workflow or a loop is a run of its own, whose head names its origin. */

import type { Kin } from '@/lib/api/runs/comparisons';
import { isProgram, readHead } from '@/lib/domain/driving/run-record';
import { shareProject } from '@/lib/server/ledger/projects';
import { type RunRow, readRun } from '@/lib/server/ledger/run-row';
import { type Reader, shownEvents } from '@/lib/server/visibility/shown-events';

const LISTED = 5;
/** Of a line of forks, which a log could also make a ring of. */
const MOST_GENERATIONS = 20;

const FORKS = `events where ref = $1::text and seq = 0 and ${shareProject('run_id', '$1::uuid')}`;

const canFork = ({ head }: RunRow): boolean => head?.agentDefHash === undefined || isProgram(head);

export async function forkCount({ database }: Reader, run: RunRow): Promise<number> {
  return canFork(run)
    ? ((await database.query<[number]>(`select count(*)::int from ${FORKS}`, [run.id]))[0]?.[0] ?? 0)
    : 0;
}

/** For the run and each of its origins, nearest first: the last event that the run has from it. */
async function inheritance({ database }: Reader, run: RunRow): Promise<Map<string, number>> {
  let through = Number.POSITIVE_INFINITY;
  const origins = new Map([[run.id, through]]);
  for (let from = run.head?.forkedFrom; from && !origins.has(from.run) && origins.size <= MOST_GENERATIONS; ) {
    const origin = await readRun(database, from.run);
    if (origin.project !== run.project) break;
    through = Math.min(through, from.throughSeq);
    origins.set(from.run, through);
    from = origin.head?.forkedFrom;
  }
  return origins;
}

/** The last event that two runs have in common through forking, or 0. */
export async function sharedThrough(reader: Reader, one: RunRow, other: RunRow): Promise<number> {
  const [ones, others] = [await inheritance(reader, one), await inheritance(reader, other)];
  const [id, through] = [...ones].find(([id]) => others.has(id)) ?? [];
  return id === undefined ? 0 : Math.min(through ?? 0, others.get(id) ?? 0);
}

/** The run's origin, if that is here too, and then its first few forks. */
export async function kinOf(reader: Reader, run: RunRow, most = LISTED): Promise<Kin[]> {
  if (!canFork(run)) return [];
  const forks = await reader.database.query<[string]>(
    `select run_id from events where run_id = $1::uuid and seq = 0 and ${shareProject('run_id', 'ref::uuid')}
     union all (select run_id from ${FORKS} order by (select started_at from runs where id = run_id), run_id limit $2)`,
    [run.id, most],
  );
  const heads = await shownEvents(
    reader,
    forks.map(([runId]) => ({ runId, seq: 0 })),
  );
  return heads.flatMap(({ envelope: { run_id, event } }) => {
    const step = event.kind === 'RunStarted' ? readHead(run_id, event).forkedFrom : undefined;
    if (step) return { origin: step.run, fork: run_id, node: `step ${step.throughSeq + 1}` };
    const from = event.kind === 'GraphRunStarted' ? event.payload.forked_from : undefined;
    return from ? { origin: from.run_id, fork: run_id, node: from.from_node } : [];
  });
}
