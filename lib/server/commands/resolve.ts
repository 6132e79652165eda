/**
 * A person says how an open call ended, which appends its one completion. The console, the command line and both
 * `/v1` routes all come through `settle`, so each meets the same schema, threshold and audit.
 */
import { randomUUID } from 'node:crypto';
import { and, eq, type SQL } from 'drizzle-orm';
import { changesThings } from '@/lib/domain/calls';
import { needsApproval, type Route, TRY_AGAIN, type Verdict } from '@/lib/domain/casework';
import { failureOf, type ToolIntent } from '@/lib/domain/events';
import { isTerminal } from '@/lib/domain/fold';
import { hold } from '@/lib/domain/later-turns';
import { MASKED, unmaskLocked } from '@/lib/domain/masking';
import { badRequest, Refusal } from '@/lib/domain/refusal';
import type { Actor } from '@/lib/domain/roles';
import { leaseIsLive } from '@/lib/domain/run-state';
import type { ConsoleTable } from '@/lib/domain/tool';
import { sha256 } from '@/lib/json/hash';
import type { Json } from '@/lib/json/value';
import { recordAction } from '@/lib/server/audit/record-action';
import { requireIntact } from '@/lib/server/audit/verify-store';
import { isAt, proposals, reviews } from '@/lib/server/db/schema/casework';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Place, Recorded } from '@/lib/server/ledger/read-log';
import type { Services } from '@/lib/server/services';
import { mismatches, refOf } from '@/lib/server/tools/tool';
import { appendResult, RETRY } from './call-result';
import { leaveReceipt, takesOver } from './decision';
import { leaseHeld, revokeLease } from './lease';
import { raiseReview } from './reviews';

export interface Settlement {
  actor: Actor;
  route: Route;
  output: Json;
  /** The write had not gone through, and the operator made it by hand. */
  byHand?: boolean;
  evidence?: string;
  requestId?: string;
  takeOver: boolean;
  /** The run's own driver is resolving, and goes on driving. */
  keepLease?: boolean;
  /** Why no second person could approve. */
  overrideReason?: string;
}

export const isPending = (place: Place): SQL | undefined =>
  and(isAt(proposals, place), eq(proposals.status, 'pending'));

/** The intent that a person could close now. */
export async function openCall(run: Draft): Promise<Recorded | undefined> {
  const { open, status } = run.fold;
  return open && !isTerminal(status) ? run.event(open.seq) : undefined;
}

/** What a person meant by an output in which a locked field is masked. No other masked value can be recorded. */
export async function unmasked(
  { tools }: Services,
  { envelope: { event }, note }: Recorded,
  output: Json,
): Promise<Json> {
  if (tools.masked.size === 0 || event.kind !== 'ToolCallRequested') return output;
  const locked = (await tools.ofIntent(event.payload.tool, note))?.require_equal ?? [];
  const meant = unmaskLocked(output, event.payload.input, locked);
  if (meant.text.includes(MASKED))
    throw badRequest('The output is not valid', [{ path: '$', message: `holds ${MASKED} in place of a value` }]);
  return meant;
}

/** Refuses an output that could not be this call's. Saying that it never happened needs no schema. */
export async function checkOutput(
  { tools }: Services,
  { envelope: { event }, note }: Recorded,
  output: Json,
): Promise<void> {
  if (failureOf(output) !== undefined) return;
  if (event.kind !== 'ToolCallRequested')
    throw new Refusal('bad_request', 'A model call can only be closed as failed.');
  const { tool: name, input, performed_by } = event.payload;
  if (performed_by !== 'client' && !tools.named(name)) return;
  const tool = await tools.ofIntent(name, note);
  if (!tool)
    throw new Refusal(
      'bad_request',
      `No tool named ${JSON.stringify(name)} is declared, so its output cannot be checked.`,
    );
  const problems = tool.checkOutput?.(output) ?? [];
  if (problems.length === 0) problems.push(...mismatches(tool, input, output));
  if (problems.length > 0) throw badRequest(`The output cannot be the result of ${name}`, problems);
}

type Proposal = typeof proposals.$inferSelect;

function propose(run: Draft, place: Place, { actor, output, evidence, route }: Settlement, verdict: Verdict): void {
  const proposal = {
    id: randomUUID(),
    ...place,
    at: Math.floor(run.now),
    verdict,
    output: output.text,
    actor,
    evidence,
  };
  run.also(async (tx) => {
    await tx.update(proposals).set({ status: 'replaced' }).where(isPending(place));
    await tx.insert(proposals).values({ ...proposal, status: 'pending' });
    const detail = { verdict, route, evidence, output_sha256: sha256(output.text) };
    await recordAction(tx, actor, { action: 'resolve.propose', ...place, detail });
  });
  run.announce({ kind: 'approval_needed', seq: place.seq });
}

/** Whether a different person has already asked to record these exact bytes. */
function seconds({ actor, output }: Settlement, pending: Proposal | undefined): pending is Proposal {
  return pending !== undefined && pending.output === output.text && pending.actor.person !== actor.person;
}

async function policyOf(
  { tools }: Services,
  { envelope: { event }, note }: Recorded,
): Promise<{ call?: ToolIntent; table?: ConsoleTable }> {
  if (event.kind !== 'ToolCallRequested' || !changesThings(event.payload.effect)) return {};
  return { call: event.payload, table: await tools.consoleFor(event.payload.tool, note) };
}

/** Closes the open call `intent`, whose output has passed `checkOutput`, or holds it for a second person. */
export async function settle(
  services: Services,
  run: Draft,
  intent: Recorded,
  request: Settlement,
): Promise<'recorded' | 'proposed'> {
  const { seq } = intent.envelope;
  const place = { runId: run.id, seq };
  const { output, route, requestId } = request;
  const failed = failureOf(output) !== undefined;
  if (failed && leaseIsLive(run.record, run.now)) {
    throw leaseHeld(run, 'It may be making this call, so nobody can yet say that it did not happen.');
  }
  const tookOver = !request.keepLease && takesOver(run, request.takeOver);
  const again = output.text === TRY_AGAIN.text;
  if (again && !intent.note.sdk) {
    throw new Refusal('wrong_state', 'Only an agent on Drydock’s SDK can be told to try once more.');
  }
  const succeeded: Verdict = request.byHand ? 'by_hand' : 'went_through';
  const verdict = again ? 'try_again' : failed ? 'did_not_happen' : succeeded;

  await requireIntact(services.database, run.id);
  const { call, table } = await policyOf(services, intent);
  const [pending] = await services.database.db.select().from(proposals).where(isPending(place));
  const approved = seconds(request, pending) ? pending : undefined;
  const alone = call !== undefined && needsApproval(table, call.input) && !approved;
  const overrideReason = alone ? request.overrideReason : undefined;
  if (alone && !overrideReason) {
    if (pending?.output !== output.text) propose(run, place, request, verdict);
    return 'proposed';
  }
  if (alone && !table?.money?.approval_override) {
    throw new Refusal('forbidden', 'This tool’s declaration does not allow going ahead without a second person.');
  }

  const by = approved ?? { actor: request.actor, evidence: request.evidence, verdict };
  const note = { by: 'operator', ref: refOf(table, 'provider_id', output) } as const;
  const { open } = run.fold;
  appendResult(run, output, note, {
    settled_by: 'operator',
    settled_caller: by.actor.name,
    drydock: again ? RETRY : undefined,
  });
  if (open && run.record.summary.thread) run.update({ turns: hold(run.record.turns, open, run.now) });
  if (!request.keepLease) revokeLease(run);

  if (pending)
    run.also((tx) =>
      tx
        .update(proposals)
        .set({ status: approved ? 'approved' : 'replaced' })
        .where(isPending(place)),
    );
  run.also((tx) =>
    tx
      .update(reviews)
      .set({ closedAt: run.now })
      .where(and(isAt(reviews, place), eq(reviews.kind, 'escalated'))),
  );
  if (overrideReason) run.also((tx) => raiseReview(tx, place, 'override', run.now));
  const approver = approved && request.actor;
  const receipt = {
    seq,
    requestId,
    verdict: by.verdict,
    route,
    actor: by.actor,
    approver,
    evidence: by.evidence ?? undefined,
    overrideReason,
    tookOver,
  };
  leaveReceipt(run, 'run.resolve', receipt, { tool: call?.tool, tool_version: intent.note.toolVersion });
  run.announce({ kind: 'resolved', seq });
  return 'recorded';
}

/** The protocol's resolve, which names no position: it settles whichever write is open. */
export async function resolveOpenWrite(services: Services, run: Draft, request: Settlement): Promise<void> {
  const intent = await openCall(run);
  if (intent?.envelope.event.kind === 'ToolCallRequested') await checkOutput(services, intent, request.output);
  if (!intent || run.fold.status !== 'needs_reconciliation') {
    throw new Refusal('wrong_state', `Run ${run.id} is ${run.fold.status}, and has no open write to resolve.`);
  }
  if ((await settle(services, run, intent, request)) === 'proposed') {
    const message =
      'This write needs a second person. Your output is saved: another operator can approve it in the console, or send exactly the same.';
    throw new Refusal('approval_required', message, { seq: intent.envelope.seq });
  }
}
