/**
 * A person says how an open call ended, which appends its one completion. The console, the command line and both
 * `/v1` routes all come through `settle`, so each meets the same schema, threshold and audit.
 */
import { TRY_AGAIN, type Verdict } from '@/lib/domain/cases/casework';
import { markResolved } from '@/lib/domain/driving/later-turns';
import { isUnsent, leaseIsLive } from '@/lib/domain/driving/run-state';
import type { EventNote } from '@/lib/domain/log/event-note';
import { failureOf } from '@/lib/domain/log/events';
import { isTerminal } from '@/lib/domain/log/fold';
import { badRequest, Refusal } from '@/lib/domain/refusal';
import { mismatches, refOf } from '@/lib/domain/tools/compiled-tool';
import { MASKED, unmaskLocked } from '@/lib/domain/visibility/masking';
import { providerIdOf } from '@/lib/domain/writes/write';
import type { Json } from '@/lib/json/value';
import { appendResult, RETRY, type ResultExtra } from '@/lib/server/features/driving/call-result';
import { leaseHeld, revokeLease } from '@/lib/server/features/driving/lease';
import { closeReviews, raiseReview } from '@/lib/server/features/driving/reviews';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Recorded } from '@/lib/server/ledger/place';
import type { Statement } from './approval';
import { type Decision, passApproval, writeIn } from './approval';
import { leaveReceipt, takesOver } from './decision';
import { requireSeen } from './require-seen';

export interface Settlement extends Omit<Statement, 'verdict'> {
  /** The write had not gone through, and the operator made it by hand. */
  byHand?: boolean;
  takeOver: boolean;
  /** The run's own driver is resolving, and goes on driving. */
  keepLease?: boolean;
}

/** The intent that a person could close now. */
export async function openCall(run: Draft): Promise<Recorded | undefined> {
  const { open, status } = run.fold;
  return open && !isTerminal(status) ? run.event(open.seq) : undefined;
}

/** What a person meant by an output in which a locked field is masked. No other masked value can be recorded. */
export async function unmasked(
  { tools }: Kernel,
  { envelope: { event }, note }: Recorded,
  output: Json,
): Promise<Json> {
  if (tools.masked.size === 0 || event.kind !== 'ToolCallRequested') return output;
  const locked = (await tools.ofIntent(event.payload.tool, note, event.payload.input))?.require_equal ?? [];
  const meant = unmaskLocked(output, event.payload.input, locked);
  if (meant.text.includes(MASKED))
    throw badRequest('The output is not valid', [{ path: '$', message: `holds ${MASKED} in place of a value` }]);
  return meant;
}

/** Refuses an output that could not be this call's. Saying that it never happened needs no schema. */
export async function checkOutput(
  { tools }: Kernel,
  { envelope: { event }, note }: Recorded,
  output: Json,
): Promise<void> {
  if (failureOf(output) !== undefined) return;
  if (event.kind !== 'ToolCallRequested')
    throw new Refusal('bad_request', 'A model call can only be closed as failed.');
  const { tool: name, input, performed_by } = event.payload;
  if (performed_by !== 'client' && !tools.named(name)) return;
  const tool = await tools.ofIntent(name, note, input);
  if (!tool)
    throw new Refusal(
      'bad_request',
      `No tool named ${JSON.stringify(name)} is declared, so its output cannot be checked.`,
    );
  const problems = tool.checkOutput?.(output) ?? [];
  if (problems.length === 0) problems.push(...mismatches(tool, input, output));
  if (problems.length > 0) throw badRequest(`The output cannot be the result of ${name}`, problems);
}

/** What recording this output says of its call. */
export function verdictOn(output: Json, byHand = false): Verdict {
  if (failureOf(output) === undefined) return byHand ? 'by_hand' : 'went_through';
  return output.text === TRY_AGAIN.text ? 'try_again' : 'did_not_happen';
}

/** Closes the open call `intent`, whose output has passed `checkOutput`, or leaves it for a second person. */
export async function settle(
  services: Kernel,
  run: Draft,
  intent: Recorded,
  request: Settlement,
): Promise<'recorded' | 'proposed'> {
  const { output } = request;
  if (isUnsent(run.record) && !request.byHand) {
    throw new Refusal(
      'wrong_state',
      'This write is held, and was never sent. Say whether to send it, to refuse it, or that it is the same as the earlier one.',
    );
  }
  const failed = failureOf(output) !== undefined;
  if (failed && leaseIsLive(run.record, run.now)) {
    throw leaseHeld(run, 'It may be making this call, so nobody can yet say that it did not happen.');
  }
  const tookOver = !request.keepLease && takesOver(run, request.takeOver);
  const verdict = verdictOn(output, request.byHand);
  const again = verdict === 'try_again';
  if (again && !intent.note.sdk) {
    throw new Refusal('wrong_state', 'Only an agent on Drydock’s SDK can be told to try once more.');
  }

  const decision = await passApproval(services, run, intent, { ...request, verdict });
  if (!decision) return 'proposed';
  const call = writeIn(intent);
  const table = call && (await services.tools.consoleFor(call.tool, intent.note, call.input));
  appendDecision(
    run,
    decision,
    output,
    { ref: refOf(table, 'provider_id', output) },
    { drydock: again ? RETRY : undefined, providerId: providerIdOf(table, output) },
  );
  if (!request.keepLease) revokeLease(run);
  recordDecision(run, 'run.resolve', intent, { ...decision, tookOver });
  return 'recorded';
}

/** Closes the open call with a result that is a person's word. */
export function appendDecision(
  run: Draft,
  { actor, route }: Decision,
  result: Json,
  note: EventNote,
  extra: ResultExtra,
): void {
  const { open } = run.fold;
  appendResult(
    run,
    result,
    { ...note, by: 'operator', byProvider: route === 'lookup' || undefined },
    { ...extra, settled_by: 'operator', settled_caller: actor.name },
  );
  if (open && run.record.summary.thread) run.update({ turns: markResolved(run.record.turns, open, run.now) });
}

/** The receipt, the audit row and the alert of a decision about the call `intent`. */
export function recordDecision(
  run: Draft,
  action: string,
  intent: Recorded,
  decision: Decision & { tookOver: boolean },
  more: Record<string, unknown> = {},
): void {
  const { seq } = intent.envelope;
  const place = { runId: run.id, seq };
  run.also((tx) => closeReviews(tx, place, ['escalated'], run.now));
  if (decision.overrideReason) run.also((tx) => raiseReview(tx, place, 'override', run.now));
  leaveReceipt(
    run,
    action,
    { ...decision, seq },
    { tool: writeIn(intent)?.tool, tool_version: intent.note.toolVersion, ...more },
  );
  run.announce({ kind: 'resolved', seq });
}

/** The protocol's resolve, which names no position: it settles whichever write is open. */
export async function resolveOpenWrite(services: Kernel, run: Draft, request: Settlement): Promise<void> {
  const intent = await openCall(run);
  if (intent?.envelope.event.kind === 'ToolCallRequested') await checkOutput(services, intent, request.output);
  if (!intent || run.fold.status !== 'needs_reconciliation') {
    throw new Refusal('wrong_state', `Run ${run.id} is ${run.fold.status}, and has no open write to resolve.`);
  }
  await requireSeen(services, run, { actor: request.actor, route: request.route, verdict: verdictOn(request.output) });
  if ((await settle(services, run, intent, request)) === 'proposed') {
    const message =
      'This write needs a second person. Your output is saved: another operator can approve it in the console, or send exactly the same.';
    throw new Refusal('approval_required', message, { seq: intent.envelope.seq });
  }
}
