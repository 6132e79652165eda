/** Resolving from the console or the command line: bound to one intent, one head and one request id. */
import type { ApproveBody, RejectBody, ResolveBody } from '@/lib/api/cases/case-requests';
import { DID_NOT_HAPPEN, TRY_AGAIN } from '@/lib/domain/cases/casework';
import { saidAt } from '@/lib/domain/cases/statements';
import { badRequest, Refusal } from '@/lib/domain/refusal';
import { isHoldVerdict } from '@/lib/domain/writes/hold';
import { parseJson } from '@/lib/json/parse';
import type { Json } from '@/lib/json/value';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Place, Recorded } from '@/lib/server/ledger/place';
import { readValue } from '@/lib/server/platform/http/body';
import { isPending } from './approval';
import { decideHold, resembledIn } from './decide-hold';
import type { CaseCommand } from './decision';
import { alreadyDecided, requireHead, requireRun, routeOf } from './decision';
import { checkOutput, openCall, settle, unmasked } from './resolve';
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
  const { verdict, evidence, requestId, takeOver, overrideReason } = body;
  const route = routeOf(actor);
  if (route === 'console' && !evidence)
    throw badRequest('Say where you looked', [{ path: '$.evidence', message: 'is required' }]);
  const said = { actor, route, evidence, requestId, overrideReason };
  return services.ledger.transact(runId, async (run) => {
    if (await alreadyDecided(services, run, seq, requestId)) return;
    const intent = await openAt(run, seq);
    requireHead(run, body.expectedHead);
    if (isHoldVerdict(verdict))
      return decideHold(services, run, intent, { ...said, verdict, resembles: body.resembles });
    const output = await unmasked(services, intent, FAILURES[verdict] ?? readValue('output', body.output));
    await checkOutput(services, intent, output);
    await settle(services, run, intent, { ...said, output, byHand: verdict === 'by_hand', takeOver });
  });
};

async function pendingProposal({ database }: Kernel, place: Place, id: string): Promise<typeof proposals.$inferSelect> {
  const [pending] = await database.db.select().from(proposals).where(isPending(place));
  if (pending?.id !== id)
    throw new Refusal('stale', 'That request was changed or withdrawn, so nothing was recorded. Look again.');
  return pending;
}

/** Appends the very bytes that were proposed: for a second person, or for the proposer as an override. */
export const approve: CaseCommand<ApproveBody> = (
  services,
  actor,
  place,
  { proposalId, requestId, takeOver, overrideReason },
) => {
  return services.ledger.transact(place.runId, async (run) => {
    if (await alreadyDecided(services, run, place.seq, requestId)) return;
    const intent = await openAt(run, place.seq);
    const pending = await pendingProposal(services, place, proposalId);
    if (pending.actor.person === actor.person && !overrideReason) {
      throw new Refusal('forbidden', 'You cannot approve your own request.');
    }
    const { verdict } = pending;
    const output = parseJson(pending.output);
    const said = { actor, route: routeOf(actor), evidence: pending.evidence ?? undefined, requestId, overrideReason };
    if (isHoldVerdict(verdict))
      await decideHold(services, run, intent, { ...said, verdict, resembles: resembledIn(output) });
    else await settle(services, run, intent, { ...said, output, byHand: verdict === 'by_hand', takeOver });
  });
};

/** Also how a proposer withdraws. */
export const reject: CaseCommand<RejectBody> = (services, actor, place, { proposalId, reason }) => {
  return services.ledger.transact(place.runId, async (run) => {
    const pending = await pendingProposal(services, place, proposalId);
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
