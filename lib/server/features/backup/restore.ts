/**
 * Restoring a backup, on either engine. The store has forgotten every write since, so an agent that went on could pay
 * again: unless told that none has run, this revokes every token that can drive a run, in the same commit.
 */

import { rmSync } from 'node:fs';
import { and, inArray, isNull } from 'drizzle-orm';
import { may, ROLES } from '@/lib/domain/access/roles';
import { links, tokens } from '@/lib/server/features/access/tables';
import { MACHINE_ACTOR } from '@/lib/server/ledger/actions/actors';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import { storeTime } from '@/lib/server/platform/clock';
import type { Config } from '@/lib/server/platform/config';
import type { Transaction } from '@/lib/server/platform/db/database';
import { applyMigrations } from '@/lib/server/platform/db/migrate';
import { type BackupSummary, checkBackup } from './backup-file';
import { SESSION_TABLES } from './credentials';
import { loadTables, migrationsAround } from './load-tables';
import { makeStore } from './new-store';
import { type KeyChoice, requireEmptyAuditDir, requireKey, restoreAuditDir } from './restore-audit';

export interface RestoreOptions extends KeyChoice {
  keepTokens?: boolean;
}

export interface Restored {
  summary: BackupSummary;
  revoked: number;
  skipped: string[];
}

const DRIVERS = ROLES.filter((role) => may(role, 'drive'));

async function revokeDrivers(tx: Transaction): Promise<string[]> {
  const live = and(inArray(tokens.role, DRIVERS), isNull(tokens.revokedAt));
  const revoked = await tx.update(tokens).set({ revokedAt: storeTime() }).where(live).returning({ id: tokens.id });
  return revoked.map(({ id }) => id);
}

export async function restoreBackup(config: Config, path: string, options: RestoreOptions): Promise<Restored> {
  const summary = await checkBackup(path);
  const [, later] = migrationsAround(summary.header);
  requireKey(summary, options);
  const made: string[] = [];
  try {
    return await makeStore(config, async (tx, tidy) => {
      requireEmptyAuditDir(config.auditDir);
      const skipped = await loadTables(tx, path, summary, tidy);
      await applyMigrations(tx, later);
      for (const table of SESSION_TABLES) await tx.execute(`delete from ${table}`);
      // A link works once, and may have been used or withdrawn since the backup.
      if (!options.keepTokens) await tx.delete(links);
      const revoked = options.keepTokens ? [] : await revokeDrivers(tx);
      const { header, sha256 } = summary;
      const detail = { taken_at: header.taken_at, sha256, revoked_tokens: revoked, new_key: options.newKey };
      await recordAction(tx, MACHINE_ACTOR, { action: 'store.restore', detail });
      // Before the commit, so that there is never a store that has lost its checkpoints.
      await restoreAuditDir(config.auditDir, path, summary, options, (file) => made.push(file));
      return { summary, revoked: revoked.length, skipped };
    });
  } catch (error) {
    for (const file of made) rmSync(file, { recursive: true, force: true });
    throw error;
  }
}
