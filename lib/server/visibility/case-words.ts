/** One event in a line, for the inbox, a case and an alert. */
import { callsToApprove } from '@/lib/domain/cases/resume-input';
import { BUDGETS } from '@/lib/domain/log/budgets';
import type { EventNote } from '@/lib/domain/log/event-note';
import { type CallWords, callWords } from '@/lib/domain/tools/call-words';
import type { Mask } from '@/lib/domain/visibility/masking';
import { clip } from '@/lib/json/clip';
import type { Place, Recorded } from '@/lib/server/ledger/place';
import type { Tools } from '@/lib/server/ledger/tools/registry';
import { masksFor, type Reader } from './payloads';
import { readableEvent } from './shown-events';

export async function caseWords(
  tools: Tools,
  mask: Mask,
  { envelope: { event, seq }, note }: Recorded,
): Promise<CallWords> {
  switch (event.kind) {
    case 'ToolCallRequested': {
      const { tool, input } = event.payload;
      return callWords(tool, mask.value(input), await tools.consoleFor(tool, note, input));
    }
    case 'ModelCallRequested':
      return { summary: `Model call at step ${seq}` };
    case 'Suspended': {
      const [first, ...others] = callsToApprove(event.payload);
      if (!first) return { summary: clip(mask.text(event.payload.reason), 200) || 'The run needs an answer' };
      const table = await tools.consoleFor(first.name, note, first.input);
      const { summary, money } = callWords(first.name, mask.value(first.input), table);
      return others.length > 0
        ? { summary: `Approve: ${summary}, and ${others.length} more` }
        : { summary: `Approve: ${summary}`, money };
    }
    case 'BudgetExceeded': {
      const { budget, observed } = event.payload;
      const [used, limit] = [observed, budget.limit].map(({ text }) => text.replace(/\.0$/, ''));
      return { summary: `Over budget: ${used} of ${limit} ${BUDGETS[budget.kind].words}` };
    }
    default:
      return { summary: `Stopped after step ${note.closes ?? seq}` };
  }
}

export interface CaseLine extends CallWords {
  runName: string;
  /** Absent if the event was not read. */
  event?: { at: number; note: EventNote };
}

/** One line for each place, in order. An event of more than `largest` bytes is not read, and is named by its position. */
export async function caseLines(reader: Reader, places: readonly Place[], largest = 2 ** 30): Promise<CaseLine[]> {
  if (places.length === 0) return [];
  const ids = places.map(({ runId }) => runId);
  const rows = await reader.database.query<[string, number, string, string | null, string]>(
    `select place.id, place.seq, (select head from runs where id = place.id), event.*
     from unnest($1::uuid[], $2::int[]) with ordinality as place (id, seq, nth) left join lateral (
       select envelope, note from events
       where run_id = place.id and seq = place.seq and octet_length(envelope) <= $3 limit 1) as event on true
     order by place.nth`,
    [ids, places.map(({ seq }) => seq), largest],
  );
  const maskOf = await masksFor(reader, ids);
  const lines = rows.map(async ([runId, seq, head, envelope, note]) => {
    const runName = maskOf(runId).text(JSON.parse(head).name);
    if (envelope === null) return { runName, summary: `A large event at step ${seq}` };
    const stored = readableEvent({ runId, seq }, envelope, note);
    const event = { at: Date.parse(stored.envelope.recorded_at), note: stored.note };
    return { ...(await caseWords(reader.tools, maskOf(runId), stored)), runName, event };
  });
  return Promise.all(lines);
}
