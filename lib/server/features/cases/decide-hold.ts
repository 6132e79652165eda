/** A person says that a held write is the same as an earlier one, that it is a new one to send, or that it must not be made. */
import { isUnsent } from '@/lib/domain/driving/run-state';
import { type Completion, failureOutput, resultOf } from '@/lib/domain/log/events';
import { Refusal } from '@/lib/domain/refusal';
import type { HoldVerdict } from '@/lib/domain/writes/hold';
import type { Write } from '@/lib/domain/writes/write';
import { toJson } from '@/lib/json/print';
import { type Json, member, stringOf } from '@/lib/json/value';
import { requireLiveFamily } from '@/lib/server/features/driving/family';
import { revokeLease } from '@/lib/server/features/driving/lease';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { placeKey, type Recorded } from '@/lib/server/ledger/place';
import { readResult } from '@/lib/server/ledger/read-log';
import { nextPlace, readWrite } from '@/lib/server/ledger/writes';
import type { Database } from '@/lib/server/platform/db/database';
import { passApproval, type Statement } from './approval';
import { lookalikesOf } from './lookalikes';
import { appendDecision, recordDecision } from './resolve';

/** A proposal about a held write keeps, in place of an output, the write that its maker saw beside it. */
export const resembledIn = (proposed: Json): string | undefined => stringOf(member(proposed, 'resembles'));

async function resultToGive(database: Database, earlier: Write | undefined): Promise<Completion> {
  const completion = earlier?.outcome === 'done' && (await readResult(database, earlier));
  if (completion) return completion;
  const why =
    earlier?.outcome === 'unknown'
      ? 'Its outcome is unknown. Resolve it first if its run is still open, or refuse this one'
      : earlier?.outcome === 'done'
        ? 'It went through, and has since been erased. Refuse this one, unless it is a new write'
        : 'Send this one, or refuse it';
  throw new Refusal('wrong_state', `The earlier write has no result to give to the agent. ${why}.`);
}

export async function decideHold(
  services: Kernel,
  run: Draft,
  intent: Recorded,
  { resembles, ...said }: Omit<Statement, 'output'> & { verdict: HoldVerdict; resembles: string | undefined },
): Promise<void> {
  const { database } = services;
  const { verdict } = said;
  const { hold } = intent.note;
  const place = { runId: run.id, seq: intent.envelope.seq };
  const write = hold && (await readWrite(database, place));
  if (!hold || !write) throw new Refusal('wrong_state', 'This write is not held. Say whether it went through.');
  // Until the agent comes for a released write, a person can still stop it.
  if (!isUnsent(run.record) || (verdict === 'send' && run.record.openPolicy === 'released')) {
    throw new Refusal('stale', 'Someone has already let this write be sent, so nothing was recorded. Look again.');
  }
  const { resembled, rows } = await lookalikesOf(database, write, hold);
  const seen = resembled && placeKey(resembled);
  if (verdict !== 'refuse' && seen !== (resembles ?? (hold.like && placeKey(hold.like)))) {
    throw new Refusal(
      'stale',
      'Another write like this one has been made since you looked, so nothing was recorded. Look again.',
    );
  }
  const result = verdict === 'same' ? await resultToGive(database, resembled) : undefined;
  if (verdict === 'send') await requireLiveFamily(services, run);

  const decision = await passApproval(services, run, intent, { ...said, output: toJson({ verdict, resembles: seen }) });
  if (!decision) return;
  if (verdict === 'send') {
    // It takes a new place, so that an equal write which is asked for at this very moment is seen, or sees this one.
    const { identity, sharedKey, family } = write;
    const newPlace = { identity, sharedKey, family, nth: nextPlace(write, rows) };
    run.saveWrite({ ...place, ...newPlace, outcome: 'released', releasedAt: Math.ceil(run.now) });
    run.update({ openPolicy: 'released' });
  } else if (result && resembled) {
    const sameAs = resembled.runId === run.id ? resembled.seq : undefined;
    const extra = {
      deduplicated_from: { run_id: resembled.runId, seq: resembled.seq },
      drydock: result.payload.drydock,
    };
    appendDecision(run, decision, resultOf(result), { unsent: 'same', sameAs }, extra);
    run.saveWrite({ ...place, copyRun: resembled.runId, copySeq: resembled.seq });
  } else {
    const refusal = failureOutput(
      `An operator refused this call, and it was not made${decision.evidence ? `: ${decision.evidence}` : '.'}`,
    );
    const drydock = toJson({ outcome: 'declined', told_model: true });
    appendDecision(run, decision, refusal, { unsent: 'refused' }, { drydock });
  }
  revokeLease(run);
  recordDecision(run, 'hold.decide', intent, { ...decision, tookOver: false }, { resembles: seen });
}
