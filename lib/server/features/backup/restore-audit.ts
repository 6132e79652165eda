/** The audit folder of a restored store. Its checkpoints are in force only beside the key that signed them. */
import { createPublicKey } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { checkpointDir } from '@/lib/server/ledger/integrity/checkpoint-files';
import { sync } from '@/lib/server/platform/db/embedded/sync';
import { type BackupSummary, KEY_FILE, readBackup } from './backup-file';

export interface KeyChoice {
  /** In PEM form, for a backup that does not hold it. */
  signingKey?: string;
  newKey?: boolean;
}

const DRAFT = '.restoring';

function publicHalf(pem: string): string | undefined {
  if (!pem.includes('PRIVATE')) return undefined;
  return unlessThrown(() => createPublicKey(pem).export({ type: 'spki', format: 'pem' }).toString());
}

export function requireKey({ header, hasKey }: BackupSummary, { signingKey, newKey }: KeyChoice): void {
  if (signingKey !== undefined && (publicHalf(signingKey) ?? '') !== header.public_key) {
    throw new Error('--signing-key is not the private key of the store that this backup was taken from');
  }
  if (header.public_key && !hasKey && signingKey === undefined && !newKey) {
    throw new Error(
      `the backup does not hold the signing key. Give its ${KEY_FILE} with --signing-key, or if that is lost, --new-key`,
    );
  }
}

export function requireEmptyAuditDir(auditDir: string): void {
  if (existsSync(auditDir) && readdirSync(auditDir).some((name) => name !== DRAFT && name !== 'lost+found')) {
    throw new Error(
      `the audit folder ${auditDir} is not empty. Move what it holds aside, or name another with --audit-dir`,
    );
  }
}

/** Fills an empty audit folder. Each thing that it makes is given to `made`, so that it can be undone. */
export async function restoreAuditDir(
  auditDir: string,
  path: string,
  { header, hasCheckpoints }: BackupSummary,
  { signingKey, newKey }: KeyChoice,
  made: (path: string) => void,
): Promise<void> {
  // Inside the folder, which may be a mount point.
  const draft = join(auditDir, DRAFT);
  rmSync(draft, { recursive: true, force: true });
  made(mkdirSync(draft, { recursive: true, mode: 0o700 }) ?? draft);
  for await (const item of readBackup(path)) {
    if ('table' in item) break;
    if (!('file' in item) || (newKey && item.file === KEY_FILE)) continue;
    mkdirSync(dirname(join(draft, item.file)), { recursive: true, mode: 0o700 });
    appendFileSync(join(draft, item.file), item.bytes, { encoding: 'latin1', mode: 0o600 });
  }
  if (signingKey) writeFileSync(join(draft, KEY_FILE), signingKey, { mode: 0o600 });
  if (newKey && hasCheckpoints) {
    writeFileSync(join(checkpointDir(draft), 'public-key.pem'), header.public_key ?? '');
    renameSync(checkpointDir(draft), join(draft, 'earlier-checkpoints'));
  }
  for (const name of readdirSync(draft, { recursive: true, encoding: 'utf8' })) sync(join(draft, name));
  for (const name of readdirSync(draft)) {
    renameSync(join(draft, name), join(auditDir, name));
    made(join(auditDir, name));
  }
  rmSync(draft, { recursive: true });
  sync(auditDir);
  sync(dirname(auditDir));
}
