/** A fork of a graph, a workflow or a loop is a run of its own, whose head names its origin. */

import type { Kin } from '@/lib/api/runs/comparisons';
import { isProgram, readHead } from '@/lib/domain/driving/run-record';
import { shareProject } from '@/lib/server/ledger/projects';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { type Reader, shownEvents } from '@/lib/server/visibility/shown-events';

const LISTED = 5;

/** The run's origin, if that is here too, and then its first few forks. */
export async function kinOf(reader: Reader, { id, head }: RunRow): Promise<Kin[]> {
  if (head?.agentDefHash !== undefined && !isProgram(head)) return [];
  const forks = await reader.database.query<[string]>(
    `select run_id from events where run_id = $1::uuid and seq = 0 and ${shareProject('run_id', 'ref::uuid')}
     union all (select run_id from events where ref = $1::text and seq = 0 and ${shareProject('run_id', '$1::uuid')} limit ${LISTED})`,
    [id],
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
