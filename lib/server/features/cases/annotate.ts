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
import { isAt, type Place } from '@/lib/server/ledger/place';
import { readWrite } from '@/lib/server/ledger/writes';
import type { CaseCommand } from './decision';
import { receiptsAt, requireRun } from './decision';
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

async function noteExists({ database }: Kernel, id: string): Promise<boolean> {
  return (await database.db.$count(notes, eq(notes.id, id))) > 0;
}

/** "Something else happened" and "I cannot tell" are notes too: they append nothing, and escalate. An escalated write is not sent again. */
export const addNote: CaseCommand<NoteBody> = (services, actor, place, { requestId: id, kind, text }) => {
  return annotate(services, place, async (run) => {
    if (await noteExists(services, id)) return;
    if (kind === 'correction' && run.fold.open?.seq === place.seq && run.length === place.seq + 1) {
      throw new Refusal('wrong_state', 'Nothing is recorded for this call yet, so there is nothing to correct.');
    }
    const write = await readWrite(services.database, place);
    if (kind === 'something_else' || kind === 'cannot_tell') {
      run.also((tx) => raiseReview(tx, place, 'escalated', run.now));
      run.announce({ kind: 'escalated', seq: place.seq });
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
      throw new Refusal('stale', current ? `${current.name} has just taken this.` : 'Its owner has just let it go.');
    }
    const me: Person = { id: actor.person, name: actor.name };
    const next =
      to === null ? undefined : [me, ...(await listOperators(db, [run.project]))].find(({ id }) => id === to);
    if (to !== null && !next)
      throw new Refusal('bad_request', 'It can only be handed to an operator or an admin who sees its project.');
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
    if (await noteExists(services, body.requestId)) return;
    const open = await services.database.db.select({ kind: reviews.kind }).from(reviews).where(seen);
    if (open.length === 0) throw new Refusal('stale', 'Someone has already reviewed this.');
    if (open.some(({ kind }) => kind === 'override')) {
      const receipts = await receiptsAt(services.database, place);
      if (receipts.some((receipt) => receipt.overrideReason !== null && receipt.actor.person === actor.person))
        throw new Refusal('forbidden', 'Someone else must review your override.');
    }
    // Nobody watches for the write any more, so the permission to send it ends here.
    if (open.some(({ kind }) => kind === 'not_sent_yet')) run.saveWrite({ ...place, outcome: 'superseded' });
    run.also((tx) => tx.update(reviews).set({ closedAt: run.now }).where(seen));
    writeNote(run, actor, place, { id: body.requestId, kind: 'reviewed', text: body.text });
  });
};
