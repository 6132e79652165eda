/** Checks the database against its own hashes and the signed checkpoints, and remembers which runs are broken. */

import { eq, lt } from 'drizzle-orm';
import type { Finding, Verification } from '@/lib/api/audit/audit-answers';
import type { Progress } from '@/lib/api/vocabulary';
import type { Actor } from '@/lib/domain/access/roles';
import { checkBatches } from '@/lib/server/features/batches/check-batches';
import { type Compared, checkStatements } from '@/lib/server/features/cases/check-statements';
import { type ActionRow, actionPages, type Entry, readEntry } from '@/lib/server/ledger/actions/read-actions';
import { logAction } from '@/lib/server/ledger/actions/record-action';
import { actions, brokenRuns } from '@/lib/server/ledger/actions/tables';
import { comparedCheckpoints } from '@/lib/server/ledger/integrity/checkpoint-files';
import { markBroken } from '@/lib/server/ledger/integrity/intact';
import { publicKeyPem } from '@/lib/server/ledger/integrity/signing';
import { headlessRuns, storedLogs } from '@/lib/server/ledger/integrity/stored-logs';
import { Verifier } from '@/lib/server/ledger/integrity/verifier';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database } from '@/lib/server/platform/db/database';
import { freezes, readAmounts } from './frozen-amounts';

/** The columns that searches go by must say what the chained entry does. */
function columnsAgree(row: ActionRow, { action, at, actor, run_id, seq }: Entry): boolean {
  return (
    row.action === action &&
    row.at === Date.parse(at) &&
    row.actorId === actor.id &&
    row.runId === (run_id ?? null) &&
    row.seq === (seq ?? null)
  );
}

async function checkActions({ db }: Database, verifier: Verifier): Promise<void> {
  for await (const rows of actionPages(db)) {
    for (const row of rows) {
      const entry = verifier.addAction({ ...row, words: row.words ?? undefined }) && readEntry(row);
      if (entry && !columnsAgree(row, entry))
        verifier.report({ action: row.position, problem: 'its row says something else than the action does' });
    }
  }
}

/** What pages show from tables beside the action log. Gives how many statements there were. */
async function checkCopies(database: Database, verifier: Verifier): Promise<number> {
  let statements = 0;
  const tally = ({ count, discrepancies }: Compared): void => {
    statements += count;
    for (const found of discrepancies) verifier.report(found);
  };
  for await (const compared of checkStatements(database)) tally(compared);
  tally(await checkBatches(database));
  for await (const freeze of freezes(database.db)) {
    if (!(await readAmounts(database.db, freeze)))
      verifier.report({ action: freeze.position, problem: 'the amounts that it froze were changed or removed' });
  }
  return statements;
}

async function verifyOnce(
  { config, database }: Kernel,
  onProgress: (progress: Progress) => void,
): Promise<[Verification, Finding[]]> {
  const broken: Finding[] = [];
  const verifier = new Verifier((finding) => void (finding.runId && broken.push(finding)));
  const publicKey = publicKeyPem(config.auditDir);
  // Before the logs are read, so that no checkpoint is newer than they are.
  for (const path of comparedCheckpoints(config.auditDir)) await verifier.addCheckpoint(path, publicKey);
  await checkActions(database, verifier);
  const statements = await checkCopies(database, verifier);

  const [[total] = [0]] = await database.query<[number]>('select coalesce(sum(length), 0)::float8 from runs');
  for await (const lines of storedLogs(database)) {
    await verifier.addLines(lines);
    onProgress({ done: Math.min(verifier.tally.events, total), total });
  }
  for await (const runId of headlessRuns(database))
    verifier.report({ runId, seq: 0, problem: 'its events are there, and its head is not' });
  return [{ ...(await verifier.finish()), statements }, broken];
}

export async function verifyStore(
  services: Kernel,
  actor: Actor,
  onProgress: (progress: Progress) => void,
): Promise<Verification> {
  const { database } = services;
  const erasures = (): Promise<number> => database.db.$count(actions, eq(actions.action, 'run.erase'));
  for (;;) {
    const [startedAt, before] = [storeTime(), await erasures()];
    const [result, broken] = await verifyOnce(services, onProgress);
    // A run that is erased while it is being read looks tampered with.
    if (result.verdict === 'broken' && (await erasures()) !== before) continue;

    for (const finding of broken) await markBroken(database, finding.runId as string, finding);
    await database.db.delete(brokenRuns).where(lt(brokenRuns.at, startedAt));
    await logAction(database.db, actor, { action: 'audit.verify', detail: { ...result } });
    return result;
  }
}
