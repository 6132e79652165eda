/** Checks the database against its own hashes and the signed checkpoints, and remembers which runs are broken. */
import { eq, inArray, lt } from 'drizzle-orm';
import type { Finding, Verification } from '@/lib/api/audit/audit-answers';
import type { Progress } from '@/lib/api/vocabulary';
import type { Actor } from '@/lib/domain/access/roles';
import { resolutions } from '@/lib/server/features/cases/tables';
import { type ActionRow, actionPages, type Entry, readEntry } from '@/lib/server/ledger/actions/read-actions';
import { logAction } from '@/lib/server/ledger/actions/record-action';
import { actions, brokenRuns } from '@/lib/server/ledger/actions/tables';
import { comparedCheckpoints } from '@/lib/server/ledger/integrity/checkpoint-files';
import { markBroken } from '@/lib/server/ledger/integrity/intact';
import { publicKeyPem } from '@/lib/server/ledger/integrity/signing';
import { headlessRuns, storedLogs } from '@/lib/server/ledger/integrity/stored-logs';
import { Verifier } from '@/lib/server/ledger/integrity/verifier';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Database } from '@/lib/server/platform/db/database';

/** The columns that searches go by, and the receipt that a case shows, must say what the chained entry does. */
function copiesAgree(row: ActionRow, entry: Entry, receipts: Map<string, typeof resolutions.$inferSelect>): boolean {
  const { action, run_id = null, seq = null, actor, detail } = entry;
  const same = (...pairs: [unknown, unknown][]): boolean => pairs.every(([a, b]) => (a ?? null) === (b ?? null));
  if (
    !same(
      [row.action, action],
      [row.at, Date.parse(entry.at)],
      [row.actorId, actor.id],
      [row.runId, run_id],
      [row.seq, seq],
    )
  )
    return false;
  if (!['run.resolve', 'run.answer', 'hold.decide'].includes(action)) return true;
  const receipt = receipts.get(`${run_id}/${seq}/${detail.verdict}`);
  const proposer = detail.proposed_by as Actor | undefined;
  if (
    !same(
      [receipt?.verdict, detail.verdict],
      [receipt?.actor.name, (proposer ?? actor).name],
      [receipt?.approver?.name, proposer && actor.name],
    )
  )
    return false;
  return same([receipt?.evidence, detail.evidence], [receipt?.overrideReason, detail.override_reason]);
}

async function checkActions({ db }: Database, verifier: Verifier): Promise<void> {
  for await (const rows of actionPages(db)) {
    const settled = rows.flatMap(({ runId }) => runId ?? []);
    const found = await db.select().from(resolutions).where(inArray(resolutions.runId, settled));
    const receipts = new Map(found.map((receipt) => [`${receipt.runId}/${receipt.seq}/${receipt.verdict}`, receipt]));
    for (const row of rows) {
      const entry = verifier.addAction({ ...row, words: row.words ?? undefined }) && readEntry(row);
      if (entry && !copiesAgree(row, entry, receipts)) {
        verifier.report({
          action: row.position,
          problem: 'its receipt or its row says something else than the action does',
        });
      }
    }
  }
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

  const [[total] = [0]] = await database.query<[number]>('select coalesce(sum(length), 0)::float8 from runs');
  for await (const lines of storedLogs(database)) {
    await verifier.addLines(lines);
    onProgress({ done: Math.min(verifier.tally.events, total), total });
  }
  for await (const runId of headlessRuns(database))
    verifier.report({ runId, seq: 0, problem: 'its events are there, and its head is not' });
  return [await verifier.finish(), broken];
}

export async function verifyStore(
  services: Kernel,
  actor: Actor,
  onProgress: (progress: Progress) => void,
): Promise<Verification> {
  const { database } = services;
  const erasures = (): Promise<number> => database.db.$count(actions, eq(actions.action, 'run.erase'));
  for (;;) {
    const [startedAt, before] = [Date.now(), await erasures()];
    const [result, broken] = await verifyOnce(services, onProgress);
    // A run that is erased while it is being read looks tampered with.
    if (result.verdict === 'broken' && (await erasures()) !== before) continue;

    for (const finding of broken) await markBroken(database, finding.runId as string, finding);
    await database.db.delete(brokenRuns).where(lt(brokenRuns.at, startedAt));
    await logAction(database.db, actor, { action: 'audit.verify', detail: { ...result } });
    return result;
  }
}
