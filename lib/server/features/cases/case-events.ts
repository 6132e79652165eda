import type { CaseView } from '@/lib/api/cases/case-answers';
import { isCompletion } from '@/lib/domain/log/events';
import { Refusal } from '@/lib/domain/refusal';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Place, Recorded } from '@/lib/server/ledger/place';
import { readPage } from '@/lib/server/ledger/read-log';
import { readableEvent } from '@/lib/server/visibility/shown-events';

export async function caseEvent({ database }: Kernel, place: Place): Promise<Recorded> {
  const [found] = await readPage(database, place.runId, place.seq, place.seq + 1);
  if (!found) throw new Refusal('not_found', `There is no step ${place.seq} in run ${place.runId}.`);
  return readableEvent(place, found[0], found[1]);
}

/** The completion or `Resumed` that ended the case, if one has. */
export async function closingEvent(
  { database }: Kernel,
  { runId, seq }: Place,
  kind: CaseView['kind'],
): Promise<Recorded | undefined> {
  if (kind === 'step') return undefined;
  const [row] = await database.query<[number, string, string]>(
    `select seq, envelope, note from events where run_id = $1 and seq > $2
       and kind in ('ModelCallCompleted', 'ToolCallCompleted', 'Resumed') order by seq limit 1`,
    [runId, seq],
  );
  const found = row && readableEvent({ runId, seq: row[0] }, row[1], row[2]);
  return found && isCompletion(found.envelope.event) === (kind === 'write' || kind === 'call') ? found : undefined;
}
