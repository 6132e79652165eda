/** Everything that a person needs to decide about one position of a run, or to see how it was decided. */

import { and, isNull } from 'drizzle-orm';
import type {
  CaseView,
  Decision,
  FormSpec,
  Note,
  Receipt,
  RelatedWrite,
  Signature,
  WriteFacts,
} from '@/lib/api/cases/case-answers';
import type { Actor } from '@/lib/domain/access/roles';
import { resumeSchema } from '@/lib/domain/cases/resume-input';
import { causeOf, isOnLaterPath, leaseIsLive } from '@/lib/domain/driving/run-state';
import { failureOf, isCompletion, type RunEvent, resultOf, type ToolIntent } from '@/lib/domain/log/events';
import { isTerminal } from '@/lib/domain/log/fold';
import { Refusal } from '@/lib/domain/refusal';
import { humanize } from '@/lib/domain/text';
import { providerLink } from '@/lib/domain/tools/call-words';
import { MCP_RESULT_SCHEMA } from '@/lib/domain/tools/mcp-result';
import { denominationOf, moneyOf } from '@/lib/domain/tools/money';
import type { ConsoleTable } from '@/lib/domain/tools/tool';
import type { Mask } from '@/lib/domain/visibility/masking';
import { keyExpiry } from '@/lib/domain/writes/resend';
import { clip } from '@/lib/json/clip';
import { parseJson } from '@/lib/json/parse';
import { type Json, member } from '@/lib/json/value';
import { reports, reviews } from '@/lib/server/features/driving/tables';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { isAt, type Place, type Recorded } from '@/lib/server/ledger/place';
import { shareProject } from '@/lib/server/ledger/projects';
import { readPage } from '@/lib/server/ledger/read-log';
import type { RunRow } from '@/lib/server/ledger/run-row';
import type { ApprovalRule } from '@/lib/server/ledger/tools/registry';
import { refOf } from '@/lib/server/ledger/tools/tool';
import { readWrite } from '@/lib/server/ledger/writes';
import { caseLines, caseWords } from '@/lib/server/visibility/case-words';
import { maskFor, showPayload } from '@/lib/server/visibility/payloads';
import { existingRun, readableEvent, shownName } from '@/lib/server/visibility/shown-events';
import { isPending } from './approval';
import { receiptsAt } from './decision';
import { holdFacts } from './hold-facts';
import { notes, owners, proposals } from './tables';

const LONGEST_ERROR = 4000;

export function signatureOf({ person, name, role }: Actor): Signature {
  return { person, name, role };
}

export function shownNote(mask: Mask, { id, at, kind, text, actor }: typeof notes.$inferSelect): Note {
  return { id, at, kind, text: mask.text(text), by: signatureOf(actor) };
}

export async function caseEvent({ database }: Kernel, place: Place): Promise<Recorded> {
  const [found] = await readPage(database, place.runId, place.seq, place.seq + 1);
  if (!found) throw new Refusal('not_found', `There is no step ${place.seq} in run ${place.runId}.`);
  return readableEvent(place, found[0], found[1]);
}

/** The project's newest other writes that happened or may have, and whose intent or completion carries `ref`. */
async function writesWith(
  services: Kernel,
  actor: Actor,
  ref: string | undefined,
  except: Place,
): Promise<RelatedWrite[]> {
  if (ref === undefined) return [];
  const rows = await services.database.query<[string, number]>(
    `select run_id, seq
     from (
       select run_id, coalesce(closes, seq) as seq from events where ref = $1 and ${shareProject('run_id', '$2')} limit 200
     ) as found
     join runs on runs.id = run_id
     where (run_id, seq) <> ($2, $3)
       and (select outcome from writes where run_id = found.run_id and seq = found.seq) in ('done', 'unknown')
     order by runs.last_at desc, seq desc limit 5`,
    [ref, except.runId, except.seq],
  );
  const places = rows.map(([runId, seq]) => ({ runId, seq }));
  const lines = await caseLines({ ...services, actor }, places);
  return lines.map(({ runName, summary, event }, at) => ({
    ...(places[at] as Place),
    runName,
    summary,
    at: event?.at ?? 0,
  }));
}

export async function sameProviderId(
  services: Kernel,
  actor: Actor,
  { envelope, note }: Recorded,
  output: Json,
): Promise<RelatedWrite[]> {
  if (envelope.event.kind !== 'ToolCallRequested' || note.copyOf !== undefined) return [];
  const table = await services.tools.consoleFor(envelope.event.payload.tool, note, envelope.event.payload.input);
  return writesWith(services, actor, refOf(table, 'provider_id', output), {
    runId: envelope.run_id,
    seq: envelope.seq,
  });
}

function kindOf(event: RunEvent): CaseView['kind'] {
  if (event.kind === 'ToolCallRequested') return event.payload.effect === 'read' ? 'call' : 'write';
  if (event.kind === 'ModelCallRequested') return 'call';
  if (event.kind === 'Suspended') return 'suspension';
  return event.kind === 'BudgetExceeded' ? 'budget' : 'step';
}

async function formOf(
  { tools }: Kernel,
  mask: Mask,
  { envelope: { event }, note }: Recorded,
  table?: ConsoleTable,
): Promise<FormSpec | undefined> {
  if (event.kind === 'Suspended' || event.kind === 'BudgetExceeded')
    return { schema: resumeSchema(event).text, locked: [] };
  if (event.kind !== 'ToolCallRequested') return undefined;
  const tool = await tools.ofIntent(event.payload.tool, note, event.payload.input);
  const input = mask.value(event.payload.input);
  const denomination = denominationOf(table?.money, input);
  return {
    // Only an imported call that Salvor made itself has no declaration, and its tools are on MCP servers.
    schema: tool
      ? tool.output_schema?.text
      : event.payload.performed_by
        ? undefined
        : JSON.stringify(MCP_RESULT_SCHEMA),
    reference: table?.provider_id ?? 'reference',
    locked: (tool?.require_equal ?? []).map((field) => [field, member(input, field)?.text ?? 'null']),
    money: table?.money && denomination && { fields: table.money.fields, denomination },
  };
}

function writeFacts(
  mask: Mask,
  run: RunRow,
  call: ToolIntent,
  { note }: Recorded,
  keyedAt: number,
  table: ConsoleTable | undefined,
  approval: ApprovalRule | undefined,
): WriteFacts {
  const { tool, input, idempotency_key: key, seq } = call;
  // It is left out if it holds a masked value.
  const link = providerLink(table, input, key);
  const threshold = approval?.table.money?.approval_above;
  const above = moneyOf(threshold, denominationOf(approval?.table.money, input))?.text ?? threshold?.text ?? '';
  return {
    tool,
    input: showPayload(mask.value(input), { runId: run.id, seq, field: 'input' }),
    key: key && mask.text(key),
    keyExpiresAt: keyExpiry(table, keyedAt),
    subject: table?.subject && humanize(table.subject).replace(/^./, (first) => first.toLowerCase()),
    provider: table?.provider,
    link: link === providerLink(table, mask.value(input), key && mask.text(key)) ? link : undefined,
    failureIsFinal: note.sdk !== undefined || !isOnLaterPath(run.record, seq),
    canTryAgain: note.sdk !== undefined,
    approval: approval && { above, canOverride: approval.canOverride },
    copyOf: note.copyOf,
    copyRun: note.copyRun,
    repeats: note.repeats,
    repeatsRun: note.repeatsRun,
  };
}

/** The completion or `Resumed` that ended the case, if one has. */
async function closingEvent(
  { database }: Kernel,
  { runId, seq }: Place,
  kind: CaseView['kind'],
): Promise<Recorded | undefined> {
  if (kind === 'step') return undefined;
  const [row] = await database.query<[number, string, string]>(
    `select seq, envelope, note from events where run_id = $1 and seq > $2
       and kind in ('ModelCallCompleted', 'ToolCallCompleted', 'Resumed') order by seq limit 1`,
    [runId, seq],
  );
  const found = row && readableEvent({ runId, seq: row[0] }, row[1], row[2]);
  return found && isCompletion(found.envelope.event) === (kind === 'write' || kind === 'call') ? found : undefined;
}

function recordedValue(event: RunEvent): { field: string; value: Json } | undefined {
  if (event.kind === 'Resumed') return { field: 'input', value: event.payload.input };
  return isCompletion(event)
    ? { field: event.kind === 'ToolCallCompleted' ? 'output' : 'response', value: resultOf(event) }
    : undefined;
}

/** Whether an agent has taken up what a person recorded at `seq`. Events on another path do not show that. */
function sequel({ record }: RunRow, intent: number, seq: number): Receipt['sequel'] {
  const { attempt, summary, turns } = record;
  const { status, nextSeq } = summary.fold;
  const resolved = turns.resolved.find((write) => write.seq === intent);
  if (isTerminal(status) && summary.byPerson === nextSeq - 1) return 'closed';
  if (resolved) return resolved.received ? 'continued' : 'waiting';
  return nextSeq > seq + 1 || (attempt && attempt.from > seq && attempt.steps > 0) ? 'continued' : 'waiting';
}

export async function caseView(services: Kernel, actor: Actor, place: Place): Promise<CaseView> {
  const { database, tools } = services;
  const { db } = database;
  const run = await existingRun({ database }, place.runId);
  const subject = await caseEvent(services, place);
  const { event, recorded_at } = subject.envelope;
  const kind = kindOf(event);
  const call = event.kind === 'ToolCallRequested' ? event.payload : undefined;
  const table = call && (await tools.consoleFor(call.tool, subject.note, call.input));
  const { status, statusSeq } = run.record.summary.fold;

  const [closing, receipts, row, [pending], reported, written, [owner], raised] = await Promise.all([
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
  ]);
  const mask = await maskFor({ database, tools, actor }, run.id);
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

  return {
    ...place,
    runName: shownName(mask, run),
    project: run.project,
    root: run.head?.parent?.root,
    headHash: run.headHash,
    kind,
    summary: (await caseWords(tools, mask, subject)).summary,
    question: event.kind === 'Suspended' ? mask.text(event.payload.reason) : undefined,
    since: Date.parse(recorded_at),
    open,
    abandoned: kind !== 'step' && !closing && isTerminal(status),
    cause: causeOf(run.record, Date.now()),
    driverAlive: leaseIsLive(run.record, Date.now()),
    form: await formOf(services, mask, subject, table),
    write:
      call && kind === 'write'
        ? { ...writeFacts(mask, run, call, subject, keyedAt, table, approval), outcome: row?.outcome }
        : undefined,
    hold: hold &&
      row && {
        ...(await holdFacts({ database, tools, actor }, row, hold)),
        release: decisions.find(({ verdict }) => verdict === 'send'),
      },
    proposal:
      open && pending
        ? {
            id: pending.id,
            at: pending.at,
            verdict: pending.verdict,
            output: showPayload(mask.value(parseJson(pending.output))),
            by: signatureOf(pending.actor),
            evidence: words(pending.evidence),
          }
        : undefined,
    receipt: closing &&
      result && {
        seq: closing.envelope.seq,
        at: Date.parse(closing.envelope.recorded_at),
        value: showPayload(mask.value(result.value), { runId: run.id, seq: closing.envelope.seq, field: result.field }),
        failed: failureOf(result.value) !== undefined,
        failure: failureOf(mask.value(result.value)),
        byPerson: decided !== undefined || settledBy === 'operator',
        sequel: sequel(run, place.seq, closing.envelope.seq),
        decision: decided,
      },
    reports: reported.map(({ at, kind, sender, output }) => {
      const shown = mask.value(parseJson(output));
      const error = failureOf(shown);
      return { at, kind, sender, output: showPayload(shown), error: error && clip(error, LONGEST_ERROR) };
    }),
    sameSubject: await writesWith(services, actor, subject.note.ref, place),
    sameProviderId: shownOutput ? await sameProviderId(services, actor, subject, shownOutput) : [],
    notes: written.map((note) => shownNote(mask, note)),
    owner: owner && { id: owner.personId, name: owner.name },
    reviews: raised,
  };
}
