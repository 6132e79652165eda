/**
 * What a thread's unanswered invoke was given, kept so that a worker can invoke it again. It is not history: no page,
 * search or export shows it, and it goes when its turn is answered, another turn begins or the run ends.
 */
import { eq } from 'drizzle-orm';
import type { KeptInvoke } from '@/lib/api/driving/sdk';
import { isTerminal } from '@/lib/domain/log/fold';
import { member, stringOf } from '@/lib/json/value';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { keptInvokes } from './tables';

/** An empty text says that the invoke was given more than can be kept. */
export function keepInvoke(run: Draft, given: string | undefined): void {
  const turn = run.record.attempt?.cursor?.turn;
  if (given === undefined || turn === undefined) return;
  run.update({ keptTurn: turn });
  run.also((tx) =>
    tx
      .insert(keptInvokes)
      .values({ runId: run.id, given })
      .onConflictDoUpdate({ target: keptInvokes.runId, set: { given } }),
  );
}

/** A ledger observer. */
export function dropKeptInvoke(run: Draft): void {
  const { keptTurn, attempt } = run.record;
  if (keptTurn === undefined) return;
  const answered = attempt?.end?.answered && attempt.cursor?.turn === keptTurn;
  const passed = run.events.some(({ note }) => note.outcome === 'answer' || (note.turn ?? keptTurn) !== keptTurn);
  if (!answered && !passed && !isTerminal(run.fold.status)) return;
  run.update({ keptTurn: undefined });
  run.also((tx) => tx.delete(keptInvokes).where(eq(keptInvokes.runId, run.id)));
}

export async function readKeptInvoke({ database }: Kernel, run: Draft): Promise<KeptInvoke> {
  const { keptTurn, summary } = run.record;
  const { lastTool = 0, byPerson = 0, fold } = summary;
  const [row] =
    keptTurn === undefined ? [] : await database.db.select().from(keptInvokes).where(eq(keptInvokes.runId, run.id));
  // An answer counts only until the agent has acted on it, or asked something else.
  const latest = byPerson > lastTool && fold.status !== 'suspended' ? await run.event(byPerson) : undefined;
  const answer = latest?.envelope.event.kind === 'Resumed' ? latest.envelope.event.payload.input : undefined;
  const stoppedAt = answer ? byPerson - 1 : fold.status === 'suspended' ? fold.statusSeq : lastTool;
  // Once the agent has gone on, taking it back to that call would make the call again.
  const place = stoppedAt >= run.length - 2 ? await run.event(stoppedAt) : undefined;
  const event = place?.envelope.event;
  const extra = event?.kind === 'Suspended' || event?.kind === 'ToolCallRequested' ? event.payload.drydock : undefined;
  const head = (await run.event(0))?.envelope.event;
  const thread = head?.kind === 'RunStarted' ? stringOf(member(head.payload.input, 'thread_id')) : undefined;
  return { thread, given: row?.given, place: extra?.text, answer: answer?.text };
}
