/** Who ended a run, if a person did, and why. */
import { and, eq } from 'drizzle-orm';
import type { Ending } from '@/lib/api/cases/case-answers';
import { actions } from '@/lib/server/ledger/actions/tables';
import { isAt } from '@/lib/server/ledger/place';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { type Reader, shownEvent } from '@/lib/server/visibility/shown-events';

export async function endingOf(reader: Reader, { id: runId, record }: RunRow): Promise<Ending | undefined> {
  const { status, statusSeq: seq } = record.summary.fold;
  if (status === 'abandoned') {
    const last = await shownEvent(reader, { runId, seq });
    if (last?.event.kind !== 'RunAbandoned') return undefined;
    const { caller: by, reason } = last.event.payload;
    return { how: 'abandoned', at: Date.parse(last.recorded_at), by, reason };
  }
  if (status !== 'completed' || record.summary.byPerson !== seq) return undefined;
  const [action] = await reader.database.db
    .select()
    .from(actions)
    .where(and(isAt(actions, { runId, seq }), eq(actions.action, 'run.finish')));
  return action && { how: 'finished', at: action.at, by: JSON.parse(action.entry).actor.name };
}
