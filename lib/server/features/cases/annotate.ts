/** Notes, corrections, ownership and reviews. They commit with their audit rows, and never touch the log. */
import { and, eq, isNull, lte, type SQL } from 'drizzle-orm';
import type { Person } from '@/lib/api/cases/case-answers';
import type { NoteBody, OwnerBody, ReviewedBody } from '@/lib/api/cases/case-requests';
import type { Actor } from '@/lib/domain/access/roles';
import type { NoteKind } from '@/lib/domain/cases/casework';
import { saidAt } from '@/lib/domain/cases/statements';
import { Refusal } from '@/lib/domain/refusal';
import { listOperators } from '@/lib/server/features/access/operators';
import { raiseReview } from '@/lib/server/features/driving/reviews';
import { reviews } from '@/lib/server/features/driving/tables';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { isAt, type Place, placeKey } from '@/lib/server/ledger/place';
import { readWrite } from '@/lib/server/ledger/writes';
import type { CaseCommand } from './decision';
import { receiptsAt, requireRun } from './decision';
import { requireSeen } from './require-seen';
import { notes, owners } from './tables';

function annotate({ ledger }: Kernel, { runId, seq }: Place, command: (run: Draft) => Promise<void>): Promise<void> {
  return ledger.transact(runId, (run) => {
    requireRun(run);
    if (seq >= run.length) throw new Refusal('not_found', `The run has no step ${seq}.`);
    return command(run);
  });
}

function writeNote(run: Draft, actor: Actor, place: Place, note: { id: string; kind: NoteKind; text: string }): void {
  run.also(async (tx) => {
    await tx.insert(notes).values({ ...note, ...place, at: run.now, actor });
    await recordAction(tx, actor, {
      action: `case.${note.kind}`,
      ...place,
      detail: { text: note.text, said_at: saidAt(run.now) },
    });
  });
}

/** Whether this very note is saved. Other words under its id are refused, since answering as for a repeat would lose them. */
async function noteExists(
  { database }: Kernel,
  place: Place,
  note: { id: string; kind: NoteKind; text: string },
): Promise<boolean> {
  const [saved] = await database.db.select().from(notes).where(eq(notes.id, note.id));
  if (!saved) return false;
  if (placeKey(saved) === placeKey(place) && saved.kind === note.kind && saved.text === note.text) return true;
  throw new Refusal(
    'stale',
    'Another note is already saved under this request id, so this one was not. Send it with a new id.',
  );
}

/** "Something else happened" and "I cannot tell" are notes too: they append nothing, and escalate. An escalated write is not sent again. */
export const addNote: CaseCommand<NoteBody> = (services, actor, place, { requestId: id, seen, kind, text }) => {
  return annotate(services, place, async (run) => {
    if (await noteExists(services, place, { id, kind, text })) return;
    // A plain note decides nothing, so it is saved whatever has happened.
    if (kind !== 'note') await requireSeen(services, run, { actor, seq: place.seq, seen });
    if (kind === 'correction' && run.fold.open?.seq === place.seq && run.length === place.seq + 1) {
      throw new Refusal('wrong_state', 'Nothing is recorded for this call yet, so there is nothing to correct.');
    }
    const write = await readWrite(services.database, place);
    if (kind === 'something_else' || kind === 'cannot_tell') {
      run.also((tx) => raiseReview(tx, place, 'escalated', run.now));
      run.announce({ kind: 'escalated', seq: place.seq, said: { by: actor.name, note: id } });
      const isOpen = run.fold.open?.seq === place.seq;
      if (write && isOpen) run.update({ openPolicy: run.record.openPolicy ?? 'escalated' });
      if (write?.outcome === 'unknown' || write?.outcome === 'declined') run.saveWrite({ ...place, disputed: true });
    }
    if (kind === 'correction' && write) run.saveWrite({ ...place, correction: id, disputed: true });
    writeNote(run, actor, place, { id, kind, text });
  });
};

/** Claims an item, hands it to another operator or, with no `to`, lets it go. */
export const setOwner: CaseCommand<OwnerBody> = (services, actor, place, { from, to }) => {
  const { db } = services.database;
  return annotate(services, place, async (run) => {
    const [current] = await db.select().from(owners).where(isAt(owners, place));
    if ((current?.personId ?? null) === to) return;
    if ((current?.personId ?? null) !== from) {
      throw new Refusal('stale', `${current?.name ?? 'Nobody'} has this now, so nothing was changed.`);
    }
    const me: Person = { id: actor.person, name: actor.name };
    const next =
      to === null ? undefined : [me, ...(await listOperators(db, [run.project]))].find(({ id }) => id === to);
    if (to !== null && !next)
      throw new Refusal('bad_request', 'It can only be handed to an operator or an admin who sees its project.');
    if (to !== actor.person)
      run.announce({ kind: 'handed_over', seq: place.seq, said: { by: actor.name, to: next?.name } });
    run.also(async (tx) => {
      await tx.delete(owners).where(isAt(owners, place));
      if (next) await tx.insert(owners).values({ ...place, at: run.now, personId: next.id, name: next.name });
      await recordAction(tx, actor, {
        action: 'case.assign',
        ...place,
        detail: { from: current?.name, to: next?.name },
      });
    });
  });
};

/** Takes a write out of the inbox, with what the reviewer found. A review raised since they looked stays. */
export const markReviewed: CaseCommand<ReviewedBody> = (services, actor, place, body) => {
  const seen: SQL | undefined = and(isAt(reviews, place), isNull(reviews.closedAt), lte(reviews.at, body.seenAt));
  return annotate(services, place, async (run) => {
    const note = { id: body.requestId, kind: 'reviewed', text: body.text } as const;
    if (await noteExists(services, place, note)) return;
    await requireSeen(services, run, { actor, seq: place.seq, seen: body.seen });
    const open = await services.database.db.select({ kind: reviews.kind }).from(reviews).where(seen);
    if (open.length === 0)
      throw new Refusal('stale', 'The review that you saw is no longer open, so nothing was recorded. Look again.');
    if (open.some(({ kind }) => kind === 'override')) {
      const receipts = await receiptsAt(services.database, place);
      if (receipts.some((receipt) => receipt.overrideReason !== null && receipt.actor.person === actor.person))
        throw new Refusal('forbidden', 'Someone else must review your override.');
    }
    // Nobody watches for the write any more, so the permission to send it ends here.
    if (open.some(({ kind }) => kind === 'not_sent_yet')) run.saveWrite({ ...place, outcome: 'superseded' });
    run.also((tx) => tx.update(reviews).set({ closedAt: run.now }).where(seen));
    writeNote(run, actor, place, note);
  });
};
