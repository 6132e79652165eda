/** A write that is open: whether it gets another go-ahead, what an error of its own means, and when it must park. */

import type { Attempt } from '@/lib/domain/driving/attempts';
import { changesThings } from '@/lib/domain/driving/calls';
import type { Sending } from '@/lib/domain/driving/run-record';
import { isOnLaterPath, isUnsent, parksAt } from '@/lib/domain/driving/run-state';
import type { Envelope } from '@/lib/domain/log/events';
import { describePending, isTerminal } from '@/lib/domain/log/fold';
import { Refusal } from '@/lib/domain/refusal';
import { openPolicyOf, type Tool } from '@/lib/domain/tools/compiled-tool';
import { isDeclined } from '@/lib/domain/writes/outcome';
import { resendDeadline } from '@/lib/domain/writes/resend';
import { type Json, member } from '@/lib/json/value';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Recorded } from '@/lib/server/ledger/place';
import { readWrite } from '@/lib/server/ledger/writes';
import { storeTime } from '@/lib/server/platform/clock';
import { pausedSince } from './controls';
import { requireLiveFamily } from './family';
import { raiseReview } from './reviews';

/** The answer to a driver that asks for an open call which only a person can move on. */
export function needsPerson(run: Draft, { seq, event, recorded_at }: Envelope, cause?: 'asked'): Refusal {
  const held = isUnsent(run.record);
  const next = run.record.openPolicy === 'held' ? 'A person must decide about it' : 'Its tool is paused';
  const message = held
    ? `The write at seq ${seq} is held, and has not been sent. ${next}.`
    : `The call at seq ${seq} may have happened, and is not safe to make again. A person must resolve it.`;
  return new Refusal('needs_reconciliation', message, {
    intent: { ...describePending(event), recorded_at },
    cause: held ? 'held' : cause,
  });
}

/** A run that was imported with its write open has only its log to say when the key was first used. */
async function sendingOf(run: Draft, intent: Recorded): Promise<Sending> {
  if (run.record.sending) return run.record.sending;
  const earlier = intent.note.retryOf === undefined ? undefined : await run.event(intent.note.retryOf);
  return earlier ? sendingOf(run, earlier) : { keyedAt: Date.parse(intent.envelope.recorded_at) };
}

/** Parks the open write unless its declarations, then and now, and its key's age still allow sending it again. */
function parkUnlessResendable({ tools }: Kernel, run: Draft, madeUnder: Tool | undefined, sending: Sending): void {
  if (run.record.openPolicy) return;
  // An operator's declaration that has been removed allows nothing. An agent's own was never in force.
  const today = madeUnder && (tools.named(madeUnder.name) ?? (madeUnder.from_agent ? madeUnder : undefined));
  const resendUntil = resendDeadline([madeUnder, today], sending.keyedAt);
  const openPolicy = resendUntil === undefined ? 'park' : run.now < resendUntil ? undefined : 'key_expired';
  run.update({ openPolicy, sending: { ...sending, resendUntil } });
  if (openPolicy) run.mustCommit();
}

async function declarationOf({ tools }: Kernel, { envelope: { event }, note }: Recorded): Promise<Tool | undefined> {
  return event.kind === 'ToolCallRequested' ? tools.ofIntent(event.payload.tool, note) : undefined;
}

/** Gives the open call a go-ahead again, or its first if a person has released it from a hold. Otherwise it refuses. */
export async function pickUpOpenCall(services: Kernel, run: Draft, attempt: Attempt, intent: Recorded): Promise<void> {
  const { envelope, note } = intent;
  const isWrite = note.call !== undefined && changesThings(note.call);
  if (isWrite && isTerminal(run.fold.status)) throw new Refusal('wrong_state', `The run is ${run.fold.status}.`);
  if (isWrite) await requireLiveFamily(services, run);
  const tool = await declarationOf(services, intent);

  const place = { runId: run.id, seq: envelope.seq };
  const pausedAt = tool?.effect === 'write' ? await pausedSince(services.database, tool.name, run.project) : undefined;

  if (run.record.openPolicy === 'released' && tool) {
    const { disputed, releasedAt = 0 } = (await readWrite(services.database, place)) ?? {};
    if (disputed) {
      // The person who let it through did not know of the doubt, so it waits for a fresh decision.
      run.saveWrite({ ...place, outcome: 'held', disputed: false });
      run.update({ openPolicy: 'held' });
      run.mustCommit();
      throw needsPerson(run, envelope);
    }
    // A pause outweighs a person's word from before it, until the tool is resumed.
    if (pausedAt !== undefined && pausedAt >= releasedAt) throw needsPerson(run, envelope);
    const keyedAt =
      note.hold?.reason === 'unknown' && note.hold.like
        ? (await readWrite(services.database, note.hold.like))?.at
        : undefined;
    const sending = { keyedAt: keyedAt ?? Math.floor(run.now), attempt: attempt.number };
    run.update({
      openPolicy: openPolicyOf(tool),
      sending: { ...sending, resendUntil: resendDeadline([tool], sending.keyedAt) },
    });
    run.saveWrite({ ...place, outcome: 'unknown' });
    return;
  }

  // The attempt that began the call may never have heard the go-ahead. But once people have been paged, one of them may
  // have just found that it did not happen.
  const unheard = isWrite ? run.record.sending?.attempt === attempt.number : envelope.seq >= attempt.from;
  const paged = run.record.paged === envelope.seq && !run.record.pagedQuietly;
  if (unheard && !paged) return;

  const sending = await sendingOf(run, intent);
  if (isWrite) parkUnlessResendable(services, run, tool, sending);
  if (pausedAt !== undefined) run.update({ openPolicy: run.record.openPolicy ?? 'park' });
  const { openPolicy, lease } = run.record;
  // A stock client declines by itself to make an untrusted call again.
  if (openPolicy === 'untrusted' && !lease?.sdk) return;
  // One that an earlier attempt left on a later path has been parked since that attempt ended.
  const parked = isWrite && envelope.seq < attempt.from && isOnLaterPath(run.record, envelope.seq);
  if (openPolicy || parked) throw needsPerson(run, envelope, unheard ? 'asked' : undefined);
  if (!isWrite) return;
  const before = run.record.sending ?? sending;
  run.update({ sending: { ...before, attempt: attempt.number, resent: true, resends: (before.resends ?? 0) + 1 } });
}

/**
 * Refuses an agent's word that its write failed, unless the provider declined it. A client that cannot leave a write
 * open and go on is still heard if the write may be sent again, and then this gives true: the failure is in doubt.
 */
export function judgeFailure(
  services: Kernel,
  run: Draft,
  tool: Tool,
  failure: Json,
  extra: Json | undefined,
): true | undefined {
  const { sending = { keyedAt: run.now } } = run.record;
  const declined = isDeclined(failure, extra, tool);
  // An idempotent call can always be made again, so its error is the agent's own business.
  if (tool.effect !== 'write' && tool.on_crash === 'retry') return declined ? undefined : true;
  if (declined && !sending.resent) return undefined;

  parkUnlessResendable(services, run, tool, sending);
  const canLeaveOpen = member(extra, 'outcome') !== undefined;
  if (!canLeaveOpen && !run.record.openPolicy) {
    const place = { runId: run.id, seq: run.fold.open?.seq as number };
    run.also((tx) => raiseReview(tx, place, 'may_have_happened', run.now));
    return true;
  }
  // Another try would only be declined again, or could not be told from this one.
  if (declined || member(extra, 'resend')?.text === 'false')
    run.update({ openPolicy: run.record.openPolicy ?? 'park' });
  const why = declined
    ? 'An earlier try under its key may have gone through'
    : 'Its error does not show that nothing happened';
  const next = run.record.openPolicy ? 'A person must resolve it' : 'The next invoke sends it again under the same key';
  throw new Refusal('client_completion_refused', `The outcome of ${tool.name} is unknown. ${why}. ${next}.`, {
    cause: run.record.openPolicy ? 'unsafe_to_retry' : 'open_call',
  });
}

const RUNS_PER_SWEEP = 500;

/** Parks the stalled writes that may no longer be sent again, so that people hear of them with no invoke arriving. */
export async function parkExpiredWrites(services: Kernel): Promise<void> {
  const { database, ledger } = services;
  const due = await database.query<[string]>(
    `select id from runs where parks_at <= $1 order by parks_at limit ${RUNS_PER_SWEEP}`,
    [storeTime()],
  );
  async function review(run: Draft): Promise<void> {
    const intent =
      parksAt(run.record, run.cause) !== undefined && run.fold.open && (await run.event(run.fold.open.seq));
    if (intent)
      parkUnlessResendable(services, run, await declarationOf(services, intent), await sendingOf(run, intent));
    run.mustCommit();
  }
  await Promise.all(due.map(([id]) => ledger.transact(id, review)));
}

/** After a change of declarations, has the next sweep look at every stalled write again. */
export async function reviewStalledWrites({ database }: Kernel): Promise<void> {
  await database.query('update runs set parks_at = 0 where parks_at > 0');
}
