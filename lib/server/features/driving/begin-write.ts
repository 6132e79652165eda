/**
 * A write at a new position is made, copied or held. Most writes have no earlier one to be compared with, so the first
 * try assumes that, and asks for the first place of its identity. If the commit finds the place taken, the command runs
 * again and looks.
 */
import { unseenWrites } from '@/lib/domain/driving/later-turns';
import { type Completion, isCompletion, type ToolIntent } from '@/lib/domain/log/events';
import { type ComparedWrite, compareWrites } from '@/lib/domain/writes/earlier';
import { identify } from '@/lib/domain/writes/identity';
import { resendDeadline } from '@/lib/domain/writes/resend';
import { mayHaveHappened, ruleOnWrite, rulesFor, type WriteRuling } from '@/lib/domain/writes/ruling';
import { type Write, writeOf } from '@/lib/domain/writes/write';
import type { Json } from '@/lib/json/value';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { type Place, placeKey } from '@/lib/server/ledger/place';
import { readEvent } from '@/lib/server/ledger/read-log';
import { openPolicyOf, positionalKey, refOf, type Tool } from '@/lib/server/ledger/tools/tool';
import { nextPlace, writesLike } from '@/lib/server/ledger/writes';
import { appendCall, completionOf, type Original, type PlannedCall } from './begin-call';
import { type Family, familyOf, requireLiveFamily } from './family';
import { closeReviews, raiseReview } from './reviews';

const placeOf = ({ runId, seq }: Place): Place => ({ runId, seq });

/** Undefined if the write is open, or its result has been erased. */
async function originalAt({ database }: Kernel, run: Draft, { runId, seq }: Place): Promise<Original | undefined> {
  if (runId === run.id) {
    const completion = await completionOf(run, seq);
    return completion && { runId, seq, completion };
  }
  const closing = await readEvent(database, { runId, seq: seq + 1 });
  const completion = closing?.note.erased ? undefined : closing?.envelope.event;
  return completion && isCompletion(completion) ? { runId, seq, completion } : undefined;
}

/** Whether this write's ruling can turn on another run's writes, so that a race between the two has to be decided. */
function isContested(tool: Tool, write: Write, { family, lineage }: Family): boolean {
  if (write.sharedKey !== undefined || write.tries?.some(([, nth]) => nth > 0)) return true;
  return (
    write.effect === 'write' && tool.on_repeat === 'hold' && (write.identifiedBy !== 'input' || lineage !== family)
  );
}

async function earlierRows(services: Kernel, run: Draft, write: Write, planned: PlannedCall): Promise<Write[]> {
  const { attempt, calls, note, turn } = planned;
  const leftItsPath = turn && (attempt.fork || attempt.irregular);
  const unseen = leftItsPath ? unseenWrites(turn.thread, turn.cursor) : [];
  const likelyFirst =
    !run.isRerun &&
    unseen.length === 0 &&
    !calls.hasWrite(note.digest as string) &&
    !write.tries?.some(([, nth]) => nth > 0);
  // With no place asked for, the commit checks nothing, so only an identity that is private to this run can be taken on trust.
  const trusted = write.nth !== undefined || write.identifiedBy === 'input';
  return likelyFirst && trusted ? [] : writesLike(services.database, write, unseen);
}

/**
 * An erased write cannot be identified again, and nor can one that an agent declared. So the new write is also looked
 * for as its tool's former declarations knew it, and what is found is given today's identity.
 */
async function formerlyEqual(
  { database, tools }: Pick<Kernel, 'database' | 'tools'>,
  tool: Tool,
  write: Write,
  input: Json,
): Promise<Write[]> {
  const found: Write[] = [];
  for (const rules of await tools.formerRules(tool)) {
    const former = { ...write, ...identify(rules, input, write.family), tries: undefined };
    if (former.identifiedBy === 'input' || former.identity === write.identity) continue;
    for (const row of await writesLike(database, former))
      found.push({ ...row, identity: write.identity, terms: row.terms === former.terms ? write.terms : row.terms });
  }
  return found;
}

async function mayResend({ tools }: Kernel, run: Draft, tool: Tool, { row, keyedAt }: ComparedWrite): Promise<boolean> {
  if (row.outcome !== 'unknown' || row.runId !== run.id || row.settledAt === undefined) return false;
  return (
    run.now < (resendDeadline([await tools.ofIntent(row.tool, { toolVersion: row.toolVersion }), tool], keyedAt) ?? 0)
  );
}

/** The key that the provider is given. Two different writes never share one, or it would answer one with the other's result. */
function keyFor(
  write: Write,
  ruling: WriteRuling<ComparedWrite>,
  earlier: readonly ComparedWrite[],
): string | undefined {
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

/** Appends the intent with its row. Gives the intent as recorded, and for a copy the completion that it was given. */
export async function beginWrite(
  services: Kernel,
  run: Draft,
  tool: Tool,
  asked: ToolIntent,
  planned: PlannedCall,
): Promise<{ payload: ToolIntent; copied?: Completion }> {
  const { attempt, calls, turn } = planned;
  if (run.isRerun) await requireLiveFamily(services, run);
  const family = await familyOf(services, run);
  const write = writeOf(asked, family, tool, run.now);
  if (isContested(tool, write, family)) write.nth = 0;
  const rows = await earlierRows(services, run, write, planned);
  if (write.nth !== undefined) {
    write.nth = nextPlace(write, rows);
    const known = new Set(rows.map(placeKey));
    const former = await formerlyEqual(services, tool, write, asked.input);
    rows.push(...former.filter((row) => !known.has(placeKey(row))));
  }

  const sdk = run.record.lease?.sdk !== undefined;
  const callId = planned.note.sdk?.callId;
  const earlier = compareWrites(write, rows, { calls, turn, sdk, callId, keyed: tool.idempotency_key.length > 0 });
  for (const one of earlier) {
    one.mayResend = await mayResend(services, run, tool, one);
    one.acknowledged = family.fork?.repeats.has(placeKey(one.row));
  }
  const needsSecondPerson =
    family.fork?.repeatedTools.has(tool.name) &&
    (await services.tools.approvalRule(tool.name, planned.note, asked.input)) !== undefined;
  const rules = { ...rulesFor(write, tool), needsSecondPerson };

  let ruling = ruleOnWrite(rules, earlier);
  let original: Original | undefined;
  while (ruling.action === 'copy') {
    original = await originalAt(services, run, ruling.of.row);
    if (original) break;
    Object.assign(ruling.of, { erased: true, failureStands: false });
    ruling = ruleOnWrite(rules, earlier);
  }

  const key = keyFor(write, ruling, earlier) ?? write.key;
  const payload = { ...asked, idempotency_key: key === write.key ? asked.idempotency_key : (key ?? null) };
  const note = { ...planned.note, ref: original ? undefined : refOf(tool.console, 'subject', asked.input) };
  if (ruling.action === 'copy') {
    run.saveWrite({ ...write, key, copyRun: ruling.of.row.runId, copySeq: ruling.of.row.seq });
  } else if (ruling.action === 'hold') {
    note.hold = { reason: ruling.reason, like: ruling.like && placeOf(ruling.like.row) };
    run.saveWrite({ ...write, key, outcome: 'held' });
    run.update({ openPolicy: 'held' });
  } else {
    const { retryOf, repeats } = ruling;
    const keyedAt = retryOf?.keyedAt ?? write.at;
    const resent = (retryOf && retryOf.outcome !== 'released' && mayHaveHappened(retryOf)) || undefined;
    note.retryOf = retryOf?.row.runId === run.id ? retryOf.row.seq : undefined;
    note.repeats = repeats?.row.seq;
    note.repeatsRun = repeats?.row.runId === run.id ? undefined : repeats?.row.runId;
    run.saveWrite({ ...write, key, releasedAt: retryOf?.releasedAt });
    run.update({
      openPolicy: openPolicyOf(tool),
      sending: { keyedAt, resendUntil: resendDeadline([tool], keyedAt), attempt: attempt.number, resent },
    });
    if (retryOf) supersede(run, retryOf);
    // A repeat that its tool allows is marked, and troubles nobody unless money moves.
    if (repeats && write.amount !== undefined)
      run.also((tx) => raiseReview(tx, placeOf(write), 'repeated_write', run.now));
  }
  appendCall(services, run, { kind: 'ToolCallRequested', payload }, { ...planned, note }, original);
  return { payload, copied: original?.completion };
}
