/**
 * A write at a new position is made, copied or held. Most writes have no earlier one to be compared with, so the first
 * try assumes that, and asks for the first place of its identity. If the commit finds the place taken, the command runs
 * again and looks.
 */
import { unseenWrites } from '@/lib/domain/driving/later-turns';
import type { Completion, ToolIntent } from '@/lib/domain/log/events';
import { Refusal } from '@/lib/domain/refusal';
import { openPolicyOf, refOf, type Tool } from '@/lib/domain/tools/compiled-tool';
import { positionalKey } from '@/lib/domain/tools/positional-key';
import { type ComparedWrite, compareWrites } from '@/lib/domain/writes/earlier';
import { identify } from '@/lib/domain/writes/identity';
import { resendDeadline } from '@/lib/domain/writes/resend';
import { mayHaveHappened, ruleOnWrite, rulesFor, type WriteRuling } from '@/lib/domain/writes/ruling';
import { isInRetriedPass, type Write, writeOf } from '@/lib/domain/writes/write';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { type Place, placeKey } from '@/lib/server/ledger/place';
import { readResult } from '@/lib/server/ledger/read-log';
import { nextPlace, writesLike } from '@/lib/server/ledger/writes';
import { appendCall, completionOf, type Original, type PlannedCall } from './begin-call';
import { checkControls } from './controls';
import { type Kin, lineageOf, requireLiveFamily } from './family';
import { closeReviews, raiseReview } from './reviews';

const placeOf = ({ runId, seq }: Place): Place => ({ runId, seq });

/** A write that is about to be ruled on. */
interface NewWrite extends PlannedCall {
  write: Write;
  asked: ToolIntent;
  tool: Tool;
  kin: Kin;
}

type Ruling = WriteRuling<ComparedWrite>;

/** Whether this write's ruling can turn on another run's writes, so that a race between the two has to be decided. */
function isContested({ tool, write, kin: { family, lineage } }: NewWrite): boolean {
  if (write.sharedKey !== undefined || isInRetriedPass(write)) return true;
  return (
    write.effect === 'write' && tool.on_repeat === 'hold' && (write.identifiedBy !== 'input' || lineage !== family)
  );
}

/** The rows to compare it with. A contested write is given its place after them. */
async function earlierRows({ database, tools }: Kernel, run: Draft, next: NewWrite): Promise<Write[]> {
  const { write, attempt, calls, note, turn } = next;
  const unseen = turn && (attempt.fork || attempt.irregular) ? unseenWrites(turn.thread, turn.cursor) : [];
  const likelyFirst =
    !run.isRerun && unseen.length === 0 && !calls.hasWrite(note.digest as string) && !isInRetriedPass(write);
  if (isContested(next)) write.nth = 0;
  // With no place asked for, the commit checks nothing, so only an identity that is private to this run can be taken on trust.
  const trusted = write.nth !== undefined || write.identifiedBy === 'input';
  if (!(likelyFirst && trusted)) run.requireCommitted();
  const rows = likelyFirst && trusted ? [] : await writesLike(database, write, unseen);
  if (write.nth === undefined) return rows;
  write.nth = nextPlace(write, rows);

  // An erased write cannot be identified again, and nor can one that an agent declared. So the new write is also looked
  // for as its tool's former declarations knew it, and what is found is given today's identity.
  const known = new Set(rows.map(placeKey));
  for (const rules of await tools.formerRules(next.tool)) {
    const former = { ...write, ...identify(rules, next.asked.input, next.kin), tries: undefined };
    if (former.identifiedBy === 'input' || former.identity === write.identity) continue;
    for (const row of (await writesLike(database, former)).filter((one) => !known.has(placeKey(one))))
      rows.push({ ...row, identity: write.identity, terms: row.terms === former.terms ? write.terms : row.terms });
  }
  return rows;
}

async function mayResend({ tools }: Kernel, run: Draft, tool: Tool, { row, keyedAt }: ComparedWrite): Promise<boolean> {
  if (row.outcome !== 'unknown' || row.runId !== run.id || row.settledAt === undefined) return false;
  return (
    run.now < (resendDeadline([await tools.ofIntent(row.tool, { toolVersion: row.toolVersion }), tool], keyedAt) ?? 0)
  );
}

/** The key that the provider is given. Two different writes never share one, or it would answer one with the other's result. */
function keyFor(write: Write, ruling: Ruling, earlier: readonly ComparedWrite[]): string | undefined {
  const own = positionalKey(write.tool, write.runId, write.seq);
  if (ruling.action === 'copy') return ruling.of.row.key;
  if (ruling.action === 'hold') return (ruling.reason === 'unknown' && ruling.like?.row.key) || own;
  if (ruling.retryOf) return ruling.retryOf.row.key;
  return earlier.some(({ row }) => row.key === write.key) ? own : write.key;
}

/** The new try stands for the earlier one from here on, and carries whatever doubt there was about it. */
function supersede(run: Draft, { row }: ComparedWrite): void {
  if (row.outcome === 'declined') return;
  run.saveWrite({ ...placeOf(row), outcome: 'superseded' });
  if (row.effect === 'write') run.also((tx) => closeReviews(tx, row, ['may_have_happened', 'not_sent_yet'], run.now));
}

/** A write that would be a copy of a result which is gone is ruled on again, as one that has none. */
async function rule(services: Kernel, run: Draft, next: NewWrite): Promise<[Ruling, ComparedWrite[], Original?]> {
  const { write, tool, kin, calls, turn, note } = next;
  const sdk = run.record.lease?.sdk !== undefined;
  const standpoint = { calls, turn, sdk, ...note.sdk, keyed: tool.idempotency_key.length > 0 };
  const earlier = compareWrites(write, await earlierRows(services, run, next), standpoint);
  for (const one of earlier) {
    one.mayResend = await mayResend(services, run, tool, one);
    one.acknowledged = kin.fork?.repeats.has(placeKey(one.row));
  }
  const needsSecondPerson =
    kin.fork?.repeatedTools.has(tool.name) &&
    (await services.tools.approvalRule(tool.name, note, next.asked.input)) !== undefined;
  for (;;) {
    const ruling = ruleOnWrite({ ...rulesFor(write, tool), needsSecondPerson }, earlier);
    if (ruling.action !== 'copy') return [ruling, earlier];
    const { runId, seq } = ruling.of.row;
    const completion = await (runId === run.id ? completionOf(run, seq) : readResult(services.database, ruling.of.row));
    if (completion) return [ruling, earlier, { runId, seq, completion }];
    Object.assign(ruling.of, { erased: true, failureStands: false });
  }
}

/** A write that would be made is held instead if its tool is paused, must ask first, or is at its limit. */
async function controlled(
  { database }: Kernel,
  run: Draft,
  { write, tool, asked }: NewWrite,
  ruling: Ruling,
): Promise<Ruling> {
  if (ruling.action !== 'make') return ruling;
  const { retryOf } = ruling;
  const reason = await checkControls(database, run, { write, tool, input: asked.input }, retryOf);
  return reason ? { action: 'hold', reason, like: reason === 'unknown' ? retryOf : undefined, retryOf } : ruling;
}

/** Saves the write's row and what the run is left waiting for, and adds the ruling to the intent's note. */
function record(run: Draft, { write, tool, attempt, note }: NewWrite, ruling: Ruling): void {
  if (ruling.action === 'copy') {
    run.saveWrite({ ...write, copyRun: ruling.of.row.runId, copySeq: ruling.of.row.seq });
  } else if (ruling.action === 'hold') {
    note.hold = { reason: ruling.reason, like: ruling.like && placeOf(ruling.like.row) };
    run.saveWrite({ ...write, outcome: 'held' });
    run.update({ openPolicy: 'held' });
    if (ruling.retryOf?.outcome === 'released') supersede(run, ruling.retryOf);
  } else {
    const { retryOf, repeats } = ruling;
    const keyedAt = retryOf?.keyedAt ?? write.at;
    const resent = (retryOf && retryOf.outcome !== 'released' && mayHaveHappened(retryOf)) || undefined;
    note.retryOf = retryOf?.row.runId === run.id ? retryOf.row.seq : undefined;
    note.repeats = repeats?.row.seq;
    note.repeatsRun = repeats?.row.runId === run.id ? undefined : repeats?.row.runId;
    run.saveWrite({ ...write, releasedAt: retryOf?.releasedAt });
    run.update({
      openPolicy: openPolicyOf(tool),
      sending: { keyedAt, resendUntil: resendDeadline([tool], keyedAt), attempt: attempt.number, resent },
    });
    if (retryOf) supersede(run, retryOf);
    // A repeat that its tool allows is marked, and troubles nobody unless money moves.
    if (repeats && write.amount !== undefined)
      run.also((tx) => raiseReview(tx, placeOf(write), 'repeated_write', run.now));
  }
}

/** Appends the intent with its row. Gives the intent as recorded, and for a copy the completion that it was given. */
export async function beginWrite(
  services: Kernel,
  run: Draft,
  tool: Tool,
  asked: ToolIntent,
  planned: PlannedCall,
): Promise<{ payload: ToolIntent; copied?: Completion }> {
  if (run.isRerun) await requireLiveFamily(services, run);
  const kin = await lineageOf(services, run);
  const write = writeOf(asked, kin, tool, run.now);
  // Nothing checks an agent's own declaration beforehand, and a misspelt field would leave every write unprotected.
  if (tool.from_agent && tool.identity.length > 0 && write.identifiedBy !== 'fields')
    throw new Refusal(
      'bad_request',
      `The input has none of the identity of ${tool.name}: ${tool.identity.join(', ')}.`,
    );
  const next = { ...planned, note: { ...planned.note }, write, asked, tool, kin };
  const [ruled, earlier, original] = await rule(services, run, next);
  const key = keyFor(write, ruled, earlier) ?? write.key;
  const ruling = await controlled(services, run, next, ruled);
  const payload = { ...asked, idempotency_key: key === write.key ? asked.idempotency_key : (key ?? null) };
  next.note.ref = original ? undefined : refOf(tool.console, 'subject', asked.input);
  record(run, { ...next, write: { ...write, key } }, ruling);
  appendCall(services, run, { kind: 'ToolCallRequested', payload }, next, original);
  return { payload, copied: original?.completion };
}
