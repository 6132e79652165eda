/** What is known about how far the store, or one run, can be trusted. */
import { eq } from 'drizzle-orm';
import type { Integrity, Standing, Verification } from '@/lib/api/audit/audit-answers';
import { forkCount, kinOf } from '@/lib/server/features/runs/kin';
import { latestAction } from '@/lib/server/ledger/actions/read-actions';
import { actions, brokenRuns } from '@/lib/server/ledger/actions/tables';
import { listCheckpoints, readFacts } from '@/lib/server/ledger/integrity/checkpoint-files';
import { keyFingerprint, publicKeyPem } from '@/lib/server/ledger/integrity/signing';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { holdsSecrets, type Reader, revealsOf } from '@/lib/server/visibility/payloads';
import { existingRun } from '@/lib/server/visibility/shown-events';
import { viewOfCheckpoint } from './checkpoints';

const LISTED_CHECKPOINTS = 10;

export async function readIntegrity({ config: { auditDir }, database }: Kernel): Promise<Integrity> {
  const pem = publicKeyPem(auditDir);
  const last = await latestAction<Verification>(database.db, eq(actions.action, 'audit.verify'));
  const newest = listCheckpoints(auditDir).slice(-LISTED_CHECKPOINTS).reverse();
  return {
    last: last && { ...last.detail, at: Date.parse(last.at), by: last.actor.name },
    checkpoints: newest.flatMap((path) => readFacts(path, pem) ?? []).map(viewOfCheckpoint),
    keyFingerprint: keyFingerprint(pem),
  };
}

export async function readStanding(reader: Reader, id: string): Promise<Standing> {
  const run = await existingRun(reader, id);
  const { importedAt, erasedAt } = run.record;
  const [broken] = await reader.database.db
    .select({ seq: brokenRuns.seq, problem: brokenRuns.problem })
    .from(brokenRuns)
    .where(eq(brokenRuns.runId, id));
  const masked = await holdsSecrets(reader, id);
  return {
    broken,
    kin: await kinOf(reader, run),
    forks: await forkCount(reader, run),
    importedAt,
    erasedAt,
    masked,
    revealedUntil: masked ? (await revealsOf(reader, [id])).get(id) : undefined,
  };
}
