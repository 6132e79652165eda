/** Above a tool's threshold, a decision about one of its writes is only a proposal until a second person makes it too. */
import { randomUUID } from 'node:crypto';
import { and, eq, type SQL } from 'drizzle-orm';
import type { Proposal } from '@/lib/api/cases/case-answers';
import { needsSecondPerson } from '@/lib/domain/cases/casework';
import { saidAt } from '@/lib/domain/cases/statements';
import { changesThings } from '@/lib/domain/driving/calls';
import type { ToolIntent } from '@/lib/domain/log/events';
import { Refusal } from '@/lib/domain/refusal';
import type { Mask } from '@/lib/domain/visibility/masking';
import { sha256 } from '@/lib/json/hash';
import { parseJson } from '@/lib/json/parse';
import type { Json } from '@/lib/json/value';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import type { Draft } from '@/lib/server/ledger/draft';
import { requireIntact } from '@/lib/server/ledger/integrity/intact';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { isAt, type Place, type Recorded } from '@/lib/server/ledger/place';
import { maskFor, type Reader, readerOf, showPayload } from '@/lib/server/visibility/payloads';
import { requireTrueStatements } from './check-statements';
import { requestWords } from './circumstances';
import type { Receipt } from './decision';
import { signatureOf } from './signatures';
import { proposals } from './tables';

/** Who decided what, once that is enough to act on. */
export type Decision = Omit<Receipt, 'seq' | 'tookOver'>;

/** One person's word. A second person agrees by giving the very same `output`. */
export type Statement = Omit<Decision, 'approver'> & { output: Json };

export const isPending = (place: Place): SQL | undefined =>
  and(isAt(proposals, place), eq(proposals.status, 'pending'));

export function shownProposal(
  mask: Mask,
  { id, at, verdict, output, actor, evidence }: typeof proposals.$inferSelect,
): Proposal {
  const shown = showPayload(mask.value(parseJson(output)));
  return {
    id,
    at,
    verdict,
    output: shown,
    by: signatureOf(actor),
    evidence: evidence === null ? undefined : mask.text(evidence),
  };
}

export function writeIn({ envelope: { event } }: Recorded): ToolIntent | undefined {
  return event.kind === 'ToolCallRequested' && changesThings(event.payload.effect) ? event.payload : undefined;
}

function propose(run: Draft, place: Place, { actor, output, evidence, route, verdict }: Statement): void {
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
    const detail = { verdict, route, evidence, output_sha256: sha256(output.text), said_at: saidAt(run.now) };
    await recordAction(tx, actor, { action: 'resolve.propose', ...place, detail });
  });
  run.announce({ kind: 'approval_needed', seq: place.seq, said: { by: actor.name } });
}

/** One person's request is never replaced by another's. It ends by a rejection, of which its maker is told. */
async function disagreement(reader: Reader, pending: typeof proposals.$inferSelect): Promise<Refusal> {
  const request = requestWords(shownProposal(await maskFor(reader, pending.runId), pending));
  const advice = 'Yours differs. Approve that request, or reject it first in the console.';
  return new Refusal('stale', `Nothing was recorded. ${request} ${advice}`, { changes: [request] });
}

/** The decision to act on, or undefined if the statement has been saved to wait for a second person. */
export async function passApproval(
  services: Kernel,
  run: Draft,
  intent: Recorded,
  statement: Statement,
): Promise<Decision | undefined> {
  const { database, tools } = services;
  const place = { runId: run.id, seq: intent.envelope.seq };
  const { actor, route, verdict, output, evidence, requestId, overrideReason } = statement;
  await requireIntact(database, run.id);
  const [pending] = await database.db.select().from(proposals).where(isPending(place));
  if (pending) await requireTrueStatements(database, run.id);
  const closeProposal = (status: 'approved' | 'replaced'): void =>
    run.also((tx) => tx.update(proposals).set({ status }).where(isPending(place)));

  if (pending && pending.actor.person !== actor.person) {
    // `/v1` cannot say that a write was made by hand, so there the output alone is the agreement.
    if (pending.output !== output.text || (pending.verdict !== verdict && route !== 'v1'))
      throw await disagreement(readerOf(services, actor), pending);
    closeProposal('approved');
    const proposed = { actor: pending.actor, verdict: pending.verdict, evidence: pending.evidence ?? undefined };
    return { ...proposed, approver: actor, route, requestId };
  }
  const write = needsSecondPerson(verdict) ? writeIn(intent) : undefined;
  const rule = write && (await tools.approvalRule(write.tool, intent.note, write.input));
  if (rule && !overrideReason) {
    const isRepeat =
      pending?.output === output.text &&
      (route === 'v1' || (pending.verdict === verdict && (evidence === undefined || evidence === pending.evidence)));
    if (!isRepeat) propose(run, place, statement);
    return undefined;
  }
  if (rule && !rule.canOverride) {
    throw new Refusal('forbidden', 'This tool’s declaration does not allow going ahead without a second person.');
  }
  if (pending) closeProposal('replaced');
  return { actor, route, verdict, evidence, requestId, overrideReason: rule && overrideReason };
}
