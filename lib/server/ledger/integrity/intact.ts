/** Whether one run still matches its own hashes. A break that is found is remembered. */

import { and, eq } from 'drizzle-orm';
import type { Finding } from '@/lib/api/audit/audit-answers';
import { Refusal } from '@/lib/domain/refusal';
import { latestAction } from '@/lib/server/ledger/actions/read-actions';
import { actions, brokenRuns } from '@/lib/server/ledger/actions/tables';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database } from '@/lib/server/platform/db/database';
import { storedLogs } from './stored-logs';
import { type Erasure, Verifier } from './verifier';

/** One run against its own hashes. */
async function rehash(database: Database, runId: string): Promise<Finding | undefined> {
  const verifier = new Verifier();
  for await (const lines of storedLogs(database, [runId])) await verifier.addLines(lines);
  const erasure = await latestAction<Erasure>(
    database.db,
    and(eq(actions.runId, runId), eq(actions.action, 'run.erase')),
  );
  if (erasure) verifier.erasures.set(runId, erasure.detail);
  return (await verifier.finish()).findings[0];
}

export function markBroken({ db }: Database, runId: string, { seq = 0, problem }: Finding): Promise<unknown> {
  const set = { seq, problem, at: storeTime() };
  return db
    .insert(brokenRuns)
    .values({ runId, ...set })
    .onConflictDoUpdate({ target: brokenRuns.runId, set });
}

/** What the last verification found wrong with a run, or else what hashing its events again finds now. */
export async function findBreak(database: Database, runId: string): Promise<Finding | undefined> {
  const [known] = await database.db.select().from(brokenRuns).where(eq(brokenRuns.runId, runId));
  const finding = known ?? (await rehash(database, runId));
  if (finding && !known) await markBroken(database, runId, finding);
  return finding;
}

export async function requireIntact(database: Database, runId: string): Promise<void> {
  const finding = await findBreak(database, runId);
  if (!finding) return;
  throw new Refusal(
    'wrong_state',
    `This run’s history is broken at seq ${finding.seq}: ${finding.problem}. Nothing was recorded.`,
  );
}
