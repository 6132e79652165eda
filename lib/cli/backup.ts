/** `backup` and `restore`. A backup gets its name only once it is on disk and has been read back whole. */

import { randomBytes } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { auditPaths } from '@/lib/api/addresses';
import { formatCount } from '@/lib/domain/counts';
import { type BackupSummary, checkBackup } from '@/lib/server/features/backup/backup-file';
import { type RestoreOptions, restoreBackup } from '@/lib/server/features/backup/restore';
import { takeBackup } from '@/lib/server/features/backup/take-backup';
import { MACHINE_ACTOR } from '@/lib/server/ledger/actions/actors';
import { readConfig } from '@/lib/server/platform/config';
import { sync } from '@/lib/server/platform/db/embedded/sync';
import { Mistyped, readTextFile } from './arguments';
import { asLines } from './progress';
import { reachStore, type StoreFlags } from './reach-store';
import { send } from './remote';
import { write } from './terminal';

const contents = ({ header, rows }: BackupSummary): string =>
  `the store as of ${header.taken_at} (runs: ${formatCount(rows.runs ?? 0)}; events: ${formatCount(rows.events ?? 0)})`;

const endpointWords = ({ header: { endpoints_left_out: left = 0 } }: BackupSummary): string | false =>
  left > 0 &&
  `Alert endpoints left out of this backup: ${formatCount(left)}. A restored store sends no alerts until you add them again.`;

async function saveBackup(path: string, flags: StoreFlags): Promise<void> {
  const store = await reachStore(flags, (dataDir) => {
    throw new Mistyped(`there is no store in ${dataDir}`);
  });
  if ('token' in store) {
    const body = await send(store, auditPaths.backup(), '');
    return writeFile(path, body, { flush: true }).catch((error: Error) => {
      throw 'syscall' in error ? error : new Error('the server stopped sending the backup. Its log has the cause');
    });
  }
  try {
    await writeFile(path, await takeBackup(store, MACHINE_ACTOR), { flush: true });
  } finally {
    await store.database.close();
  }
}

function keyWords({ header, hasKey }: BackupSummary): string {
  if (hasKey)
    return 'It holds the signing key, alert secrets, password hashes and unmasked payloads. Keep it as safe as the server.';
  const missing = header.public_key
    ? 'not the signing key: keep a copy of signing-key.pem'
    : 'no signing key was found';
  return `It holds password hashes and unmasked payloads, but ${missing}.`;
}

export async function backup(path: string, flags: StoreFlags): Promise<void> {
  if (existsSync(path)) throw new Mistyped(`${path} exists, and a backup never replaces a file`);
  const draft = `${path}.${randomBytes(3).toString('hex')}.partial`;
  const made = await open(draft, 'wx', 0o600).catch((error: NodeJS.ErrnoException) => {
    throw new Mistyped(`cannot write ${path}: ${error.code}`);
  });
  await made.close();
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.once(signal, () => {
      rmSync(draft, { force: true });
      process.kill(process.pid, signal);
    });
  }
  try {
    await saveBackup(draft, flags);
    const summary = await checkBackup(draft);
    await rename(draft, path);
    sync(dirname(path));
    await write(asLines([`Wrote ${path}: ${contents(summary)}.`, keyWords(summary), endpointWords(summary)]));
  } finally {
    await rm(draft, { force: true });
  }
}

export async function restore(path: string, flags: StoreFlags & RestoreOptions & { check?: boolean }): Promise<void> {
  if (flags.check) return write(asLines([`${path} is whole: ${contents(await checkBackup(path))}.`]));
  const config = readConfig({ data: flags.data, auditDir: flags.auditDir }, process.env);
  const signingKey = flags.signingKey && readTextFile(flags.signingKey);
  const { summary, revoked, skipped } = await restoreBackup(config, path, { ...flags, signingKey });
  await write(
    asLines([
      `Restored ${contents(summary)} into ${config.databaseUrl ? 'Postgres at DATABASE_URL' : config.dataDir}.`,
      `The audit folder is ${config.auditDir}.`,
      skipped.length > 0 && `Left out, because they are not Drydock’s tables: ${skipped.join(', ')}.`,
      endpointWords(summary),
      'Everyone must sign in again.',
      'This store knows of no payment made after that time, and an agent that goes on could make one again.',
      !flags.keepTokens &&
        `Agent and admin tokens revoked: ${formatCount(revoked)}. Check with your providers before you issue new ones.`,
    ]),
  );
}
