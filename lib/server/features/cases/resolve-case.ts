/** Resolving from the console or the command line: bound to one intent, one request id and all that its maker saw. */

import { and, eq } from 'drizzle-orm';
import type { ApproveBody, RejectBody, ResolveBody } from '@/lib/api/cases/case-requests';
import { DID_NOT_HAPPEN, TRY_AGAIN } from '@/lib/domain/cases/casework';
import { saidAt } from '@/lib/domain/cases/statements';
import { isTerminal } from '@/lib/domain/log/fold';
import { badRequest, Refusal } from '@/lib/domain/refusal';
import { isHoldVerdict } from '@/lib/domain/writes/hold';
import { parseJson } from '@/lib/json/parse';
import type { Json } from '@/lib/json/value';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Recorded } from '@/lib/server/ledger/place';
import { isAt } from '@/lib/server/ledger/place';
import { readValue } from '@/lib/server/platform/http/body';
import { isPending } from './approval';
import { decideHold, resembledIn } from './decide-hold';
import type { CaseCommand } from './decision';
import { alreadyDecided, requireRun, routeOf } from './decision';
import { requireSeen, type Sight } from './require-seen';
import { checkOutput, openCall, settle, unmasked, verdictOn } from './resolve';
import { evidenceOf, foundOutput, standingAnswer } from './settle-found';
import { notes, proposals } from './tables';

const FAILURES: Partial<Record<ResolveBody['verdict'], Json>> = {
  did_not_happen: DID_NOT_HAPPEN,
  try_again: TRY_AGAIN,
};

async function openAt(run: Draft, seq: number): Promise<Recorded> {
  requireRun(run);
  const intent = await openCall(run);
  if (intent?.envelope.seq !== seq)
    throw new Refusal('stale', `No call is open at step ${seq}, so nothing was recorded.`);
  return intent;
}

export const resolveCase: CaseCommand<ResolveBody> = (services, actor, { runId, seq }, body) => {
  const { verdict, requestId, takeOver, overrideReason } = body;
  const route = routeOf(actor);
  if (route === 'console' && !body.evidence && !body.answer)
    throw badRequest('Say where you looked', [{ path: '$.evidence', message: 'is required' }]);
  const takesRecord = verdict === 'went_through' && body.answer !== undefined && body.output === undefined;
  const outputFor = (said: ResolveBody['verdict']): Json => FAILURES[said] ?? readValue('output', body.output);
  // An output that is a failure says that the write did not happen, whatever it is sent as.
  const given = isHoldVerdict(verdict) || takesRecord ? undefined : outputFor(verdict);
  const meant = given ? verdictOn(given, verdict === 'by_hand') : verdict;
  return services.ledger.transact(runId, async (run) => {
    if (await alreadyDecided(services, run, seq, requestId)) return;
    const answer = body.answer === undefined ? undefined : await standingAnswer(services, { runId, seq }, body.answer);
    const said = { actor, route, evidence: body.evidence ?? (answer && evidenceOf(answer)), requestId, overrideReason };
    await requireSeen(services, run, {
      actor,
      seq,
      verdict: meant,
      output: given,
      expectedHead: body.expectedHead,
      seen: body.seen,
    });
    const intent = await openAt(run, seq);
    if (isHoldVerdict(verdict))
      return decideHold(services, run, intent, { ...said, verdict, resembles: body.resembles });
    const output =
      answer && takesRecord
        ? await foundOutput(services, answer)
        : await unmasked(services, intent, outputFor(verdict));
    await checkOutput(services, intent, output);
    await settle(services, run, intent, { ...said, output, byHand: verdict === 'by_hand', takeOver });
  });
};

/** The request that the sender names, if it still waits and they have seen all that bears on it. */
async function pendingProposal(
  services: Kernel,
  run: Draft,
  sight: Sight & { seq: number },
  id: string,
): Promise<typeof proposals.$inferSelect> {
  await requireSeen(services, run, sight);
  const [pending] = await services.database.db
    .select()
    .from(proposals)
    .where(isPending({ runId: run.id, seq: sight.seq }));
  if (pending?.id !== id || isTerminal(run.fold.status))
    throw new Refusal('stale', 'That request no longer waits for approval, so nothing was recorded. Look again.');
  return pending;
}

/** Appends the very bytes that were proposed: for a second person, or for the proposer as an override. */
export const approve: CaseCommand<ApproveBody> = (
  services,
  actor,
  place,
  { proposalId, seen, requestId, takeOver, overrideReason },
) => {
  return services.ledger.transact(place.runId, async (run) => {
    if (await alreadyDecided(services, run, place.seq, requestId)) return;
    const pending = await pendingProposal(services, run, { actor, seq: place.seq, seen }, proposalId);
    const { verdict } = pending;
    const output = parseJson(pending.output);
    if (seen === undefined)
      await requireSeen(services, run, { actor, seq: place.seq, verdict, output, mayApprove: true });
    const intent = await openAt(run, place.seq);
    if (pending.actor.person === actor.person && !overrideReason) {
      throw new Refusal('forbidden', 'You cannot approve your own request.');
    }
    const said = { actor, route: routeOf(actor), evidence: pending.evidence ?? undefined, requestId, overrideReason };
    if (isHoldVerdict(verdict))
      await decideHold(services, run, intent, { ...said, verdict, resembles: resembledIn(output) });
    else await settle(services, run, intent, { ...said, output, byHand: verdict === 'by_hand', takeOver });
  });
};

/** Also how a proposer withdraws. */
export const reject: CaseCommand<RejectBody> = (services, actor, place, { proposalId, seen, reason }) => {
  return services.ledger.transact(place.runId, async (run) => {
    const [earlier] = await services.database.db
      .select()
      .from(notes)
      .where(and(eq(notes.id, proposalId), isAt(notes, place)));
    if (earlier?.actor.person === actor.person && earlier.text === reason) return;
    const pending = await pendingProposal(services, run, { actor, seq: place.seq, seen }, proposalId);
    const said = { by: actor.name, note: proposalId, requestedBy: pending.actor.name };
    run.announce({
      kind: 'rejected',
      seq: place.seq,
      said: { ...said, withdrawn: pending.actor.person === actor.person },
    });
    run.also(async (tx) => {
      await tx.update(proposals).set({ status: 'rejected' }).where(isPending(place));
      await tx.insert(notes).values({ id: proposalId, ...place, at: run.now, kind: 'rejection', text: reason, actor });
      await recordAction(tx, actor, {
        action: 'resolve.reject',
        ...place,
        detail: { reason, proposed_by: pending.actor, said_at: saidAt(run.now) },
      });
    });
  });
};
