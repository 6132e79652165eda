/**
 * Many decisions after one review. Each goes through the command that a single one does, in its own commit with its own
 * request id, so sending them again after a crash finishes the work and repeats nothing.
 */

import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import type { BoundDecision, BulkBody, BulkItem, BulkPreview, BulkQuery, BulkReport } from '@/lib/api/cases/bulk';
import type { CaseView } from '@/lib/api/cases/case-answers';
import type { Progress } from '@/lib/api/vocabulary';
import type { Actor } from '@/lib/domain/access/roles';
import { BULK_SOURCES, type BulkKind, MOST_AT_ONCE } from '@/lib/domain/cases/bulk';
import { VERDICT_WORDS } from '@/lib/domain/cases/casework';
import { deniesWrite } from '@/lib/domain/cases/circumstances';
import { isRefusal, Refusal } from '@/lib/domain/refusal';
import { clip } from '@/lib/json/clip';
import { askAfresh } from '@/lib/server/features/providers/fresh-answers';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { runsSeen } from '@/lib/server/ledger/projects';
import { readWrite } from '@/lib/server/ledger/writes';
import { storeTime } from '@/lib/server/platform/clock';
import { caseView } from './case-view';
import { receiptsAt } from './decision';
import { inboxPlaces } from './inbox-candidates';
import { approve, resolveCase } from './resolve-case';
import { agentDisagrees } from './settle-found';

const AT_ONCE = 4;
const LONGEST_LINE = 300;

type Offer = Pick<BoundDecision, 'verdict' | 'answer' | 'proposalId'> & { records: string };

/** What would be decided, or why nothing can be. */
function offerFor(kind: BulkKind, { lookup, write, hold, proposal }: CaseView, actor: Actor): Offer | string {
  const { answer, output } = lookup ?? {};
  if (kind === 'approval') {
    if (!proposal) return 'It no longer waits for approval.';
    if (proposal.by.person === actor.person) return 'You asked for this yourself.';
    const value =
      proposal.verdict === 'went_through' || proposal.verdict === 'by_hand' ? `, as ${proposal.output.text}` : '';
    return {
      proposalId: proposal.id,
      records: `${proposal.by.name} says: ${VERDICT_WORDS[proposal.verdict]}${value}. ${proposal.evidence ?? ''}`,
    };
  }
  if (proposal) return 'It waits for a second person.';
  if (kind === 'paused')
    return hold?.waiting ? { verdict: 'send', records: 'It is sent, once.' } : 'It is no longer held.';
  if (answer?.finding !== kind) return 'The provider’s answer has changed.';
  if (kind === 'found') return { verdict: 'went_through', answer: answer.id, records: output?.text ?? '' };
  if (!write?.canTryAgain && write?.failureIsFinal) return 'Its agent cannot be told to try once more.';
  if (write && write.keyExpiresAt < storeTime()) return 'The provider may have forgotten its key.';
  return {
    verdict: write?.canTryAgain ? 'try_again' : 'did_not_happen',
    answer: answer.id,
    records: 'It is sent once more, under the same key.',
  };
}

/** Whatever a person would have to read before deciding. A review of many shows none of it. */
function doubtAbout(
  view: CaseView,
  { verdict = view.proposal?.verdict as Offer['verdict'] }: Offer,
  actor: Actor,
): string | undefined {
  const { open, driverAlive, owner, notes, hold, sameSubject, sameProviderId, reports, lookup, circumstances } = view;
  if (!open) return 'It has been settled.';
  if (driverAlive) return 'Its agent is running.';
  if (owner && owner.id !== actor.person && !view.proposal) return `${owner.name} has claimed it.`;
  if (notes.length > 0) return 'Someone has written a note about it.';
  if (hold?.waiting && hold.resembles) return 'It resembles another write.';
  if (sameProviderId.length > 0) return 'Another write has the same provider id.';
  if (verdict !== 'send' && !deniesWrite(verdict)) {
    if (lookup?.answer && !['found', 'cannot_tell'].includes(lookup.answer.finding))
      return 'The provider’s answer does not bear it out.';
    return lookup?.output && agentDisagrees(reports, lookup.output.text)
      ? 'The agent reported another result.'
      : undefined;
  }
  if (sameSubject.some(({ money }) => money)) return `Another write has the same ${view.write?.subject}.`;
  return circumstances.find(({ kind }) => kind === 'claim')?.text;
}

export async function previewBulk(kernel: Kernel, actor: Actor, { kind, ...filter }: BulkQuery): Promise<BulkPreview> {
  const { groups, finding } = BULK_SOURCES[kind];
  const places = await inboxPlaces(kernel.database, actor, groups, { ...filter, finding, paused: kind === 'paused' });
  const items: BulkItem[] = [];
  const limit = pLimit(AT_ONCE);
  async function describe(place: (typeof places)[number]): Promise<BulkItem> {
    const [view, write] = await Promise.all([caseView(kernel, actor, place), readWrite(kernel.database, place)]);
    const offer = offerFor(kind, view, actor);
    const leftOut = typeof offer === 'string' ? offer : doubtAbout(view, offer, actor);
    const { records = '', ...said } = typeof offer === 'string' ? {} : offer;
    // The view has no amount where a mask hides it.
    const { amount, currency } = (view.description?.money && write) || {};
    return {
      ...place,
      summary: view.summary,
      runName: view.runName,
      money: amount && currency ? { amount, currency } : undefined,
      records: clip(records, LONGEST_LINE),
      needsSecondPerson: kind !== 'approval' && view.write?.approval !== undefined,
      decision: leftOut
        ? undefined
        : { ...place, ...said, expectedHead: view.headHash, seen: view.seen, requestId: randomUUID() },
      leftOut,
    };
  }
  // Those that are left out take no room from the rest, up to a point.
  let [read, offered] = [0, 0];
  while (read < Math.min(places.length, 2 * MOST_AT_ONCE) && offered < MOST_AT_ONCE) {
    const next = places.slice(read, read + MOST_AT_ONCE - offered);
    items.push(...(await Promise.all(next.map((place) => limit(describe, place)))));
    [read, offered] = [items.length, items.filter(({ decision }) => decision).length];
  }
  return { items, more: read < places.length };
}

export async function decideBulk(
  kernel: Kernel,
  actor: Actor,
  { decisions, reason }: BulkBody,
  onProgress: (progress: Progress) => void,
): Promise<BulkReport> {
  const { database } = kernel;
  const visible = await runsSeen(
    database,
    actor,
    decisions.map(({ runId }) => runId),
  );
  const report: BulkReport = { recorded: 0, proposed: 0, refused: [] };
  const restsOnAbsence = ({ runId, verdict, answer }: BoundDecision): boolean =>
    visible.has(runId) && deniesWrite(verdict) && answer !== undefined;
  const freshAnswer = await askAfresh(database, decisions.filter(restsOnAbsence));
  async function decide(decision: BoundDecision): Promise<void> {
    const { runId, seq, proposalId, verdict, ...bound } = decision;
    const place = { runId, seq };
    if (!visible.has(runId)) throw new Refusal('unknown_run', 'There is no such run.');
    if (restsOnAbsence(decision)) await freshAnswer(place);
    if (proposalId) await approve(kernel, actor, place, { ...bound, proposalId, takeOver: false });
    else if (verdict) await resolveCase(kernel, actor, place, { ...bound, verdict, evidence: reason, takeOver: false });
    else throw new Refusal('bad_request', 'A decision needs a verdict or a proposalId.');
    const isRecorded = (await receiptsAt(database, place)).some(({ requestId }) => requestId === bound.requestId);
    report[isRecorded ? 'recorded' : 'proposed']++;
  }
  // One at a time, so that of two writes that are alike, the second is refused for what the first has changed.
  for (const [at, decision] of decisions.entries()) {
    await decide(decision).catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
      report.refused.push({ runId: decision.runId, seq: decision.seq, problem: error.message });
    });
    onProgress({ done: at + 1, total: decisions.length });
  }
  return report;
}
