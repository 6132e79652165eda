/** Checks the database against its own hashes and the signed checkpoints, and remembers which runs are broken. */
import { and, eq, inArray, lt } from 'drizzle-orm';
import type { Finding, Progress, Verification } from '@/lib/api/audit/audit';
import type { Actor } from '@/lib/domain/access/roles';
import { Refusal } from '@/lib/domain/refusal';
import { resolutions } from '@/lib/server/features/cases/tables';
import {
  type ActionRow,
  actionPages,
  type Entry,
  latestAction,
  readEntry,
} from '@/lib/server/ledger/actions/read-actions';
import { logAction } from '@/lib/server/ledger/actions/record-action';
import { actions, brokenRuns } from '@/lib/server/ledger/actions/tables';
import type { Database } from '@/lib/server/platform/db/database';
import type { Services } from '@/lib/server/services';
import { comparedCheckpoints } from './checkpoint-files';
import { publicKeyPem } from './signing';
import { headlessRuns, storedLogs } from './stored-logs';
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

function markBroken({ db }: Database, runId: string, { seq = 0, problem }: Finding): Promise<unknown> {
  const set = { seq, problem, at: Date.now() };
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
  { config, database }: Services,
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
  services: Services,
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
