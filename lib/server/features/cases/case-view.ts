/** Everything that a person needs to decide about one position of a run, or to see how it was decided. */

import { and, isNull } from 'drizzle-orm';
import type { CaseView, Decision, Receipt } from '@/lib/api/cases/case-answers';
import type { Actor } from '@/lib/domain/access/roles';
import { seenOf } from '@/lib/domain/cases/circumstances';
import { callsToApprove } from '@/lib/domain/cases/resume-input';
import { CAUSES } from '@/lib/domain/driving/causes';
import { causeOf, leaseIsLive } from '@/lib/domain/driving/run-state';
import { answerByOf, failureOf, isCompletion, type RunEvent, resultOf } from '@/lib/domain/log/events';
import { isTerminal } from '@/lib/domain/log/fold';
import type { Write } from '@/lib/domain/writes/write';
import { clip } from '@/lib/json/clip';
import { parseJson } from '@/lib/json/parse';
import type { Json } from '@/lib/json/value';
import { reports, reviews } from '@/lib/server/features/driving/tables';
import { lookupView } from '@/lib/server/features/providers/lookup-view';
import { statementRowsAbout } from '@/lib/server/features/statements/exception-views';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { isAt, type Place, placeKey } from '@/lib/server/ledger/place';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { readWrite, writesLike } from '@/lib/server/ledger/writes';
import { storeTime } from '@/lib/server/platform/clock';
import { caseWords } from '@/lib/server/visibility/case-words';
import type { Reader } from '@/lib/server/visibility/payloads';
import { maskFor, readerOf, showPayload } from '@/lib/server/visibility/payloads';
import { existingRun, shownName } from '@/lib/server/visibility/shown-events';
import { isPending, shownProposal } from './approval';
import { caseEvent, closingEvent } from './case-events';
import { formOf, writeFacts } from './case-form';
import { circumstancesOf } from './circumstances';
import { otherClaimedIds } from './claimed-ids';
import { receiptsAt } from './decision';
import { describeWrite, withInheritedCorrection } from './describe-writes';
import { holdFacts } from './hold-facts';
import { sameProviderId, writesWith } from './related-writes';
import { endingOf } from './run-ending';
import { shownNote, signatureOf } from './signatures';
import { notes, owners, proposals } from './tables';

const LONGEST_ERROR = 4000;

function kindOf(event: RunEvent): CaseView['kind'] {
  if (event.kind === 'ToolCallRequested') return event.payload.effect === 'read' ? 'call' : 'write';
  if (event.kind === 'ModelCallRequested') return 'call';
  if (event.kind === 'Suspended') return 'suspension';
  return event.kind === 'BudgetExceeded' ? 'budget' : 'step';
}

function recordedValue(event: RunEvent): { field: string; value: Json } | undefined {
  if (event.kind === 'Resumed') return { field: 'input', value: event.payload.input };
  return isCompletion(event)
    ? { field: event.kind === 'ToolCallCompleted' ? 'output' : 'response', value: resultOf(event) }
    : undefined;
}

/** Whether an agent has taken up what a person recorded at `seq`. Events on another path do not show that, but a next try does. */
function sequel({ record }: RunRow, intent: number, seq: number, retried: boolean): Receipt['sequel'] {
  const { attempt, summary, turns } = record;
  const { status, nextSeq } = summary.fold;
  const resolved = turns.resolved.find((write) => write.seq === intent);
  if (isTerminal(status) && summary.byPerson === nextSeq - 1) return 'closed';
  const wentOn = resolved
    ? resolved.received
    : nextSeq > seq + 1 || (attempt && attempt.from > seq && attempt.steps > 0);
  if (wentOn || retried) return 'continued';
  return isTerminal(status) ? 'closed' : 'waiting';
}

/** A write that has not been sent yet is also shown what statements say of tries under its key, and of equal writes that are not done. */
async function statementRowsOf(reader: Reader, write: Write): Promise<CaseView['statementRows']> {
  const isUnsent = write.outcome === 'held' || write.outcome === 'released';
  const alike = isUnsent ? await writesLike(reader.database, write) : [];
  const bearsOnIt = ({ key, identity, outcome }: Write): boolean =>
    (key !== undefined && key === write.key) || (identity === write.identity && outcome !== 'done');
  const tries = [write, ...alike.filter((other) => bearsOnIt(other) && placeKey(other) !== placeKey(write))];
  return (await Promise.all(tries.map(({ runId, seq }) => statementRowsAbout(reader, { runId, seq })))).flat();
}

export async function caseView(services: Kernel, actor: Actor, place: Place): Promise<CaseView> {
  const { database, tools } = services;
  const { db } = database;
  const reader = readerOf(services, actor);
  const run = await existingRun({ database }, place.runId);
  const subject = await caseEvent(services, place);
  const { event, recorded_at } = subject.envelope;
  const kind = kindOf(event);
  const call = event.kind === 'ToolCallRequested' ? event.payload : undefined;
  const table = call && (await tools.consoleFor(call.tool, subject.note, call.input));
  const { status, statusSeq, nextSeq } = run.record.summary.fold;

  const [closing, receipts, row, [pending], reported, written, [owner], raised, description, ending] =
    await Promise.all([
      closingEvent(services, place, kind),
      receiptsAt(database, place),
      readWrite(database, place),
      db.select().from(proposals).where(isPending(place)),
      db.select().from(reports).where(isAt(reports, place)).orderBy(reports.at),
      db.select().from(notes).where(isAt(notes, place)).orderBy(notes.at),
      db.select().from(owners).where(isAt(owners, place)),
      db
        .select({ kind: reviews.kind, at: reviews.at })
        .from(reviews)
        .where(and(isAt(reviews, place), isNull(reviews.closedAt))),
      describeWrite(reader, { ...place, seq: subject.note.closes ?? place.seq }),
      endingOf(reader, run),
    ]);
  const mask = await maskFor(reader, run.id);
  const words = (text: string | null): string | undefined => (text === null ? undefined : mask.text(text));
  const decisions = receipts.map(
    (receipt): Decision => ({
      verdict: receipt.verdict,
      at: receipt.at,
      by: signatureOf(receipt.actor),
      approver: receipt.approver ? signatureOf(receipt.approver) : undefined,
      evidence: words(receipt.evidence),
      overrideReason: words(receipt.overrideReason),
      tookOver: receipt.tookOver,
    }),
  );
  const decided = decisions.find(({ verdict }) => verdict !== 'send');
  const { hold } = subject.note;
  const open = kind !== 'step' && statusSeq === place.seq && !closing;
  const result = closing && recordedValue(closing.envelope.event);
  const firstUse =
    subject.note.retryOf === undefined ? subject : await caseEvent(services, { ...place, seq: subject.note.retryOf });
  const keyedAt = (open && run.record.sending?.keyedAt) || Date.parse(firstUse.envelope.recorded_at);
  const approval = call && (await tools.approvalRule(call.tool, subject.note, call.input));
  const shownOutput = result?.value ?? (open && pending ? parseJson(pending.output) : undefined);
  const settledBy =
    closing?.envelope.event.kind === 'ToolCallCompleted' ? closing.envelope.event.payload.settled_by : undefined;

  const cause = causeOf(run.record, storeTime());

  const view: Omit<CaseView, 'circumstances' | 'seen'> = {
    ...place,
    runName: shownName(mask, run),
    project: run.project,
    root: run.head?.parent?.root,
    headHash: run.headHash,
    kind,
    summary: (await caseWords(tools, mask, subject)).summary,
    question: event.kind === 'Suspended' ? mask.text(event.payload.reason) : undefined,
    toApprove:
      event.kind === 'Suspended'
        ? callsToApprove(event.payload).map(({ name, input }) => ({
            tool: name,
            input: showPayload(mask.value(input)),
          }))
        : [],
    answerBy: event.kind === 'Suspended' ? answerByOf(event.payload) : undefined,
    since: Date.parse(recorded_at),
    open,
    abandoned: kind !== 'step' && !closing && isTerminal(status),
    ending,
    stalled: !open && CAUSES[cause].state === 'stalled' && (closing ?? subject).envelope.seq === nextSeq - 1,
    cause,
    driverAlive: leaseIsLive(run.record, storeTime()),
    form: await formOf(services, mask, subject, table),
    write:
      call && kind === 'write'
        ? { ...writeFacts(mask, run, call, subject, keyedAt, table, approval), outcome: row?.outcome }
        : undefined,
    description,
    lookup: row && (await lookupView(reader, place, row.tool, row.outcome === 'unknown')),
    hold: hold &&
      row && {
        ...(await holdFacts(reader, row, hold)),
        release: row.outcome === 'held' ? undefined : decisions.findLast(({ verdict }) => verdict === 'send'),
      },
    proposal: !closing && pending ? shownProposal(mask, pending) : undefined,
    receipt: closing &&
      result && {
        seq: closing.envelope.seq,
        at: Date.parse(closing.envelope.recorded_at),
        value: showPayload(mask.value(result.value), { runId: run.id, seq: closing.envelope.seq, field: result.field }),
        failed: failureOf(result.value) !== undefined,
        failure: failureOf(mask.value(result.value)),
        byPerson: decided !== undefined || settledBy === 'operator',
        sequel: sequel(run, place.seq, closing.envelope.seq, description?.retriedAt !== undefined),
        decision: decided,
      },
    reports: reported.map(({ at, kind, sender, output }) => {
      const shown = mask.value(parseJson(output));
      const error = failureOf(shown);
      return { at, kind, sender, output: showPayload(shown), error: error && clip(error, LONGEST_ERROR) };
    }),
    sameSubject: kind === 'write' ? await writesWith(reader, subject.note.ref, place) : [],
    sameProviderId: shownOutput ? await sameProviderId(reader, subject, shownOutput) : [],
    otherClaimedIds: shownOutput && reported.length > 0 ? await otherClaimedIds(reader, subject, shownOutput) : [],
    notes: withInheritedCorrection(
      written.map((note) => shownNote(mask, note)),
      description,
    ),
    owner: owner && { id: owner.personId, name: owner.name },
    reviews: raised,
    statementRows: row ? await statementRowsOf(reader, row) : [],
  };
  const circumstances = circumstancesOf(view, run.record.sending?.resends ?? 0);
  return { ...view, circumstances, seen: seenOf(circumstances) };
}
