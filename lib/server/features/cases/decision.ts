/** What every decision by a person shares: it is made once, and leaves a receipt and an audit row. */
import type { Actor } from '@/lib/domain/access/roles';
import type { Route } from '@/lib/domain/cases/casework';
import { saidAt } from '@/lib/domain/cases/statements';
import { leaseIsLive } from '@/lib/domain/driving/run-state';
import { Refusal } from '@/lib/domain/refusal';
import { leaseHeld } from '@/lib/server/features/driving/lease';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { isAt, type Place } from '@/lib/server/ledger/place';
import type { Database } from '@/lib/server/platform/db/database';
import { decisionWords } from './circumstances';
import { resolutions } from './tables';

/** What a person does about one position of a run. */
export type CaseCommand<Body> = (services: Kernel, actor: Actor, place: Place, body: Body) => Promise<unknown>;

/** People sign in to the console. A token on `/api` is the command line's, or a script's that does as it does. */
export function routeOf(actor: Actor): Route {
  return actor.kind === 'user' ? 'console' : 'command_line';
}

export function requireRun(run: Draft): void {
  if (run.length === 0) throw new Refusal('unknown_run', `There is no run ${run.id}.`);
}

/** Refuses while a driver is alive, unless told to take over. Says whether this is a takeover. */
export function takesOver(run: Draft, takeOver: boolean): boolean {
  if (!leaseIsLive(run.record, run.now)) return false;
  if (!takeOver) throw leaseHeld(run, 'Wait for it, or take over.');
  return true;
}

/** The receipts of the decisions about one position, oldest first. */
export function receiptsAt({ db }: Database, place: Place): Promise<(typeof resolutions.$inferSelect)[]> {
  return db.select().from(resolutions).where(isAt(resolutions, place)).orderBy(resolutions.at);
}

/**
 * True if this very request has already been recorded at `seq`, so that a retry gets the same receipt.
 * Refuses if someone else's has settled it. Letting a held write be sent settles nothing.
 */
export async function alreadyDecided(
  { database }: Kernel,
  run: Draft,
  seq: number,
  requestId: string,
): Promise<boolean> {
  const receipts = await receiptsAt(database, { runId: run.id, seq });
  if (receipts.some((receipt) => receipt.requestId === requestId)) return true;
  const settled = receipts.find(({ verdict }) => verdict !== 'send');
  if (!settled) return false;
  const words = decisionWords({ by: settled.actor, approver: settled.approver ?? undefined, verdict: settled.verdict });
  throw new Refusal('stale', `${words} Yours was not recorded.`);
}

export type Receipt = Omit<typeof resolutions.$inferInsert, 'runId' | 'at'>;

/** Call it after appending. The audit row names the event by its hash, and so holds no payload. */
export function leaveReceipt(run: Draft, action: string, receipt: Receipt, more: Record<string, unknown> = {}): void {
  const { seq, verdict, route, actor, approver, evidence, overrideReason, tookOver } = receipt;
  const detail = {
    verdict,
    route,
    evidence,
    event_hash: run.headHash,
    proposed_by: approver && actor,
    override_reason: overrideReason,
    overridden: overrideReason !== undefined || undefined,
    took_over: tookOver,
    said_at: saidAt(run.now),
    ...more,
  };
  run.also(async (tx) => {
    await tx.insert(resolutions).values({ ...receipt, runId: run.id, at: Math.floor(run.now) });
    await recordAction(tx, approver ?? actor, { action, runId: run.id, seq, detail });
  });
}
