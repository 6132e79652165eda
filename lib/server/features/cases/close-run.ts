/** A person ends a run: finished, with a final output, or abandoned, whatever state it is in. */

import type { Actor } from '@/lib/domain/access/roles';
import type { Route } from '@/lib/domain/cases/casework';
import { isProgram } from '@/lib/domain/driving/run-record';
import { isUnsent, leaseIsLive } from '@/lib/domain/driving/run-state';
import { resultOf } from '@/lib/domain/log/events';
import { isTerminal } from '@/lib/domain/log/fold';
import { readReply } from '@/lib/domain/log/model-reply';
import { Refusal } from '@/lib/domain/refusal';
import { toJson } from '@/lib/json/print';
import type { Json } from '@/lib/json/value';
import { completionOf } from '@/lib/server/features/driving/begin-call';
import { leaseHeld } from '@/lib/server/features/driving/lease';
import { raiseReview } from '@/lib/server/features/driving/reviews';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import type { Draft } from '@/lib/server/ledger/draft';
import { requireRun, takesOver } from './decision';

export interface Closing {
  actor: Actor;
  route: Route;
  reason: string | undefined;
}

function requireOpenRun(run: Draft): void {
  requireRun(run);
  if (isTerminal(run.fold.status)) throw new Refusal('wrong_state', `The run is already ${run.fold.status}.`);
}

/** What finishing records unless told otherwise: the content of the model's last reply, as the stock client does. */
export async function finalOutput(run: Draft): Promise<Json> {
  const last = (await run.calls()).all.findLast(
    ({ call, outcome }) => call === 'model' && (outcome === 'ok' || outcome === 'answer'),
  );
  const completion = last && (await completionOf(run, last.seq));
  return (completion && readReply(resultOf(completion)).content) ?? toJson(null);
}

export function requireFinishable(run: Draft): void {
  requireOpenRun(run);
  if (isProgram(run.head))
    throw new Refusal(
      'wrong_state',
      'Only its own code can finish a workflow or a loop. Start a worker, or abandon it.',
    );
  if (run.fold.open) {
    throw new Refusal(
      'wrong_state',
      `The call at seq ${run.fold.open.seq} is still open. Resolve it, or abandon the run.`,
    );
  }
  if (run.fold.status !== 'running')
    throw new Refusal('wrong_state', `The run is ${run.fold.status}. Answer it, or abandon it.`);
  if (leaseIsLive(run.record, run.now)) throw leaseHeld(run, 'Finish it once the agent has stopped.');
}

/** `detail` goes in the audit row. */
export async function finish(
  run: Draft,
  { actor, route, reason }: Closing,
  output?: Json,
  detail?: Record<string, unknown>,
): Promise<void> {
  requireFinishable(run);
  const seq = run.length;
  run.append({ kind: 'RunCompleted', payload: { output: output ?? (await finalOutput(run)) } }, { by: 'operator' });
  run.also((tx) =>
    recordAction(tx, actor, { action: 'run.finish', runId: run.id, seq, detail: { route, reason, ...detail } }),
  );
}

/** Its branches can begin no write once this commits. `closeAbandonedBranches` then ends them. */
export async function abandon(run: Draft, { actor, route, reason }: Closing, takeOver: boolean): Promise<void> {
  requireOpenRun(run);
  const tookOver = takesOver(run, takeOver);
  const recorded = run.fold.open && (await run.event(run.fold.open.seq));
  const intent = recorded?.envelope.event;
  const open = intent?.kind === 'ToolCallRequested' && intent.payload.effect === 'write' ? intent.payload : undefined;
  const write = isUnsent(run.record) ? undefined : open;
  if (open && !write)
    run.saveWrite({
      runId: run.id,
      seq: open.seq,
      outcome: 'refused',
      settledAt: Math.floor(run.now),
      settledBy: actor.name,
    });
  const unresolved_write = write && { seq: write.seq, tool: write.tool };
  const seq = run.length;
  const by = route === 'family' ? 'server' : 'operator';
  run.append({ kind: 'RunAbandoned', payload: { reason, unresolved_write, caller: actor.name } }, { by });
  run.announce({ kind: 'abandoned', seq: open?.seq ?? seq });
  run.also(async (tx) => {
    if (write) await raiseReview(tx, { runId: run.id, seq: write.seq }, 'outcome_unknown', run.now);
    const detail = { route, reason, unresolved_write, tool_version: recorded?.note.toolVersion, took_over: tookOver };
    await recordAction(tx, actor, { action: 'run.abandon', runId: run.id, seq, detail });
  });
}
