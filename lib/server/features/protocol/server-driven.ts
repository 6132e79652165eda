/**
 * Salvor's routes for runs that its own server drives. Drydock holds no agent or graph, so it gives each refusal that
 * Salvor would give before needing one.
 */

import type { Envelope } from '@/lib/domain/log/events';
import { describePending } from '@/lib/domain/log/fold';
import { Refusal } from '@/lib/domain/refusal';
import { printJson } from '@/lib/json/print';
import type { Json } from '@/lib/json/value';
import { isClientDriven } from '@/lib/server/features/driving/lease';
import { shareProject } from '@/lib/server/ledger/projects';
import { type RunRow, readRun } from '@/lib/server/ledger/run-row';
import { storeTime } from '@/lib/server/platform/clock';
import { existingRun, type Reader, shownEvent, shownEvents } from '@/lib/server/visibility/shown-events';

async function refuseOpenWrite(
  reader: Reader,
  { id, record }: RunRow,
  code: 'needs_reconciliation' | 'origin_needs_reconciliation',
): Promise<void> {
  const { status, statusSeq } = record.summary.fold;
  if (status !== 'needs_reconciliation') return;
  const envelope = await shownEvent(reader, { runId: id, seq: statusSeq });
  const intent = { ...describePending(envelope?.event), recorded_at: envelope?.recorded_at };
  throw new Refusal(code, `The write at seq ${statusSeq} must be resolved first.`, { intent });
}

/** Gives the run if nothing but the lack of its agent stands in the way. */
export async function refuseResume(reader: Reader, id: string, readInput: () => Json | undefined): Promise<RunRow> {
  const { database } = reader;
  const clientDriven = new Refusal(
    'client_driven_run',
    'A client drives this run, and resumes it by opening it again.',
  );
  if ((await readRun(database, id)).record.lease) throw clientDriven;
  const input = readInput();
  const run = await existingRun({ database }, id);
  if (isClientDriven(run.record)) throw clientDriven;
  await refuseOpenWrite(reader, run, 'needs_reconciliation');

  const { status, statusSeq } = run.record.summary.fold;
  if ((status === 'suspended' || status === 'budget_exceeded') && !input) {
    throw new Refusal('bad_request', `The run is ${status}, so \`input\` is required.`);
  }
  const setter = (await shownEvent(reader, { runId: id, seq: statusSeq }))?.event;
  if (setter?.kind === 'SleepStarted') {
    const { wake_at } = setter.payload;
    const remaining_seconds = Math.ceil((Date.parse(wake_at) - storeTime()) / 1000);
    if (remaining_seconds > 0)
      throw new Refusal('still_sleeping', `The run sleeps until ${wake_at}.`, { wake_at, remaining_seconds });
  }
  return run;
}

async function envelopesWhere(reader: Reader, condition: string, id: string): Promise<Envelope[]> {
  const rows = await reader.database.query<[string, number]>(`select run_id, seq from events where ${condition}`, [id]);
  const places = rows.map(([runId, seq]) => ({ runId, seq }));
  return (await shownEvents(reader, places)).map(({ envelope }) => envelope);
}

export async function refuseFork(reader: Reader, run: RunRow, node: string): Promise<never> {
  await refuseOpenWrite(reader, run, 'origin_needs_reconciliation');
  if (run.head?.agentDefHash !== undefined)
    throw new Refusal('not_a_graph_run', 'Only a graph run can be forked from a node.');
  const entered = await envelopesWhere(reader, `run_id = $1 and kind = 'NodeEntered'`, run.id);
  const found = entered.some(({ event }) => event.kind === 'NodeEntered' && event.payload.node === node);
  if (!found) throw new Refusal('invalid_fork_node', `The run never entered a node named ${printJson(node)}.`);
  throw new Refusal('unknown_graph', 'Drydock does not hold this run’s graph, and cannot drive a fork of it.');
}

/** The graph runs whose heads say that they were forked from this one. */
export async function forksOf(reader: Reader, id: string): Promise<Record<string, unknown>[]> {
  const envelopes = await envelopesWhere(reader, `ref = $1::text and ${shareProject('run_id', '$1::uuid')}`, id);
  envelopes.sort((a, b) => Date.parse(a.recorded_at) - Date.parse(b.recorded_at));
  return envelopes.flatMap(({ run_id, event }) => {
    if (event.kind !== 'GraphRunStarted' || !event.payload.forked_from) return [];
    const { from_node, through_seq, acknowledged_writes } = event.payload.forked_from;
    return [{ run: run_id, from_node, through_seq, acknowledged_writes }];
  });
}
