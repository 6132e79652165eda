/** Writing a backup: every table as of one moment, and the checkpoints that were signed before that moment. */

import { createReadStream, existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Readable } from 'node:stream';
import { sql } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/postgres-js';
import type { Actor } from '@/lib/domain/access/roles';
import { Refusal } from '@/lib/domain/refusal';
import { endpoints } from '@/lib/server/features/alerts/tables';
import { MACHINE_ACTOR } from '@/lib/server/ledger/actions/actors';
import { logAction } from '@/lib/server/ledger/actions/record-action';
import { headsPathOf, listCheckpoints } from '@/lib/server/ledger/integrity/checkpoint-files';
import { publicKeyPem } from '@/lib/server/ledger/integrity/signing';
import type { Database, Executor } from '@/lib/server/platform/db/database';
import { openLiveCopy } from '@/lib/server/platform/db/embedded/live-copy';
import { appliedMigrations } from '@/lib/server/platform/db/migrate';
import type { Platform } from '@/lib/server/platform/http/env';
import { version } from '@/package.json';
import { BACKUP_FORMAT, type BackupEntry, type BackupHeader, KEY_FILE, packBackup } from './backup-file';
import { listTables } from './catalogue';
import { ALERT_TABLES, SESSION_TABLES } from './credentials';
import { ownSession, UNHURRIED } from './own-session';

/** The server's event loop handles a page in one go, while appends wait. */
const PAGE_BYTES = 128_000;

/** `FETCH` counts rows, and one row may be 16 MB. This stops by size. */
const PAGE_FUNCTION = `
  create function pg_temp.next_page(source refcursor) returns setof text language plpgsql as $$
  declare line text; size bigint := 0;
  begin
    while size < ${PAGE_BYTES} loop
      fetch source into line;
      exit when not found;
      size := size + octet_length(line);
      return next line;
    end loop;
  end $$`;

/** Values must print in a form that reads back the same, whatever the database's own settings. */
const SETTINGS = ['extra_float_digits = 3', "datestyle = 'ISO'", "timezone = 'UTC'"];

async function beginSnapshot(db: Executor): Promise<Pick<BackupHeader, 'postgres' | 'migrations'>> {
  await db.execute('begin isolation level repeatable read');
  await db.execute(UNHURRIED);
  // The transaction is never committed, so the function goes with it.
  await db.execute(PAGE_FUNCTION);
  for (const setting of SETTINGS) await db.execute(`set local ${setting}`);
  const [server] = await db.execute<{ version: number }>(
    "select current_setting('server_version_num')::int / 10000 as version",
  );
  return { postgres: server?.version ?? 0, migrations: await appliedMigrations(db) };
}

/** A table that is `leftOut` is listed, with no rows. */
async function* tableEntries(db: Executor, leftOut: readonly string[]): AsyncGenerator<BackupEntry> {
  const rows: Record<string, number> = {};
  for (const { name, columns } of await listTables(db)) {
    yield { table: name, columns };
    rows[name] = 0;
    if (leftOut.includes(name)) continue;
    const texts = columns.map((column) => `${column}::text`);
    await db.execute(`declare source no scroll cursor for select to_json(array[${texts}])::text from ${name}`);
    for (;;) {
      const [next] = await db.execute<{ count: number; page: string }>(
        sql`select count(*)::int, '[' || string_agg(line, ',') || ']' as page from pg_temp.next_page('source') as line`,
      );
      if (!next?.count) break;
      rows[name] += next.count;
      yield { page: next.page };
    }
    await db.execute('close source');
  }
  yield { rows };
}

async function* fileEntries(auditDir: string, paths: string[]): AsyncGenerator<BackupEntry> {
  for (const path of paths) {
    const file = relative(auditDir, path);
    // So that an empty file is kept too.
    yield { file, bytes: '' };
    for await (const bytes of createReadStream(path, 'latin1')) yield { file, bytes };
  }
}

const underWay = new WeakSet<Database>();

/** The caller must read the result to its end, or destroy it. */
export async function takeBackup(
  { config, database }: Pick<Platform, 'config' | 'database'>,
  actor: Actor,
): Promise<Readable> {
  if (underWay.has(database)) throw new Refusal('wrong_state', 'Another backup is being taken. Try again after it.');
  underWay.add(database);
  let session: Awaited<ReturnType<typeof ownSession>> | undefined;
  let released: Promise<unknown> | undefined;
  const release = (): Promise<unknown> =>
    (released ??= Promise.resolve(session?.close()).finally(() => underWay.delete(database)));
  try {
    const { auditDir, databaseUrl, dataDir } = config;
    const keyPath = join(auditDir, KEY_FILE);
    const public_key = existsSync(keyPath) ? publicKeyPem(auditDir) : undefined;
    // An admin who had the key could sign a rewritten history. It goes only to someone who can read it anyway.
    const onMachine = actor.id === MACHINE_ACTOR.id;
    const withKey = public_key !== undefined && onMachine;
    const checkpoints = listCheckpoints(auditDir).flatMap((path) => [headsPathOf(path), path]);
    const files = [...(withKey ? [keyPath] : []), ...checkpoints.filter(existsSync)];
    // The snapshot is a little later than this, so whoever checks for payments from this time on misses none.
    const { at } = await logAction(database.db, actor, { action: 'store.backup', detail: { signing_key: withKey } });

    session = await (databaseUrl ? ownSession(databaseUrl) : openLiveCopy(database, dataDir));
    const db = drizzle(session.client);
    const facts = await beginSnapshot(db);
    const endpoints_left_out = onMachine ? undefined : await db.$count(endpoints);
    async function* entries(): AsyncGenerator<BackupEntry> {
      yield {
        format: BACKUP_FORMAT,
        release: version,
        taken_at: new Date(at).toISOString(),
        ...facts,
        public_key,
        endpoints_left_out,
      };
      yield* fileEntries(auditDir, files);
      yield* tableEntries(db, [...SESSION_TABLES, ...(onMachine ? [] : ALERT_TABLES)]);
      await release();
    }
    // Only a reader that left early finds anything still to release, and then there is nobody to tell of a failure.
    return packBackup(entries()).once('close', () => release().catch(() => {}));
  } catch (error) {
    await release();
    throw error;
  }
}
