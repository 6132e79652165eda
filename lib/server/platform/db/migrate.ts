/**
 * Brings a store's tables up to date. A store lives in the first schema of the search path, and so does its record of
 * migrations. Drizzle's migrator keeps one record for every application in a database, and cannot join a transaction.
 */
import { join } from 'node:path';
import { sql } from 'drizzle-orm';
import { type MigrationMeta, readMigrationFiles } from 'drizzle-orm/migrator';
import { PACKAGE_ROOT } from '@/lib/server/platform/package-root';
import type { Db, Executor } from './database';
import { ADVISORY_LOCKS } from './locks';

export const MIGRATIONS_TABLE = 'drydock_migrations';

/** The store's schema, as an object id in SQL. */
export const OWN_SCHEMA = '(select oid from pg_namespace where nspname = current_schema())';

const CREATE_RECORD = `create table if not exists ${MIGRATIONS_TABLE} (created_at bigint primary key, hash text not null)`;

/** Every release has had `tool_versions`, so it shows where a store is. */
const FIND_STORE = `
  select current_schema() as schema, to_regclass('${MIGRATIONS_TABLE}') is not null as recorded,
    (select nspname from pg_class join pg_namespace on pg_namespace.oid = relnamespace
     where pg_class.oid = to_regclass('tool_versions')) as found`;

export const readMigrations = (): MigrationMeta[] =>
  readMigrationFiles({ migrationsFolder: join(PACKAGE_ROOT, 'drizzle') });

/** Until `tx` ends, any other server that starts waits. */
export const lockMigrations = (tx: Executor): Promise<unknown> =>
  tx.execute(`select pg_advisory_xact_lock(${ADVISORY_LOCKS.migrations})`);

/** When each migration that the store has been through was written, which is what names it. */
export async function appliedMigrations(db: Executor): Promise<number[]> {
  const rows = await db.execute<{ at: string }>(`select created_at as at from ${MIGRATIONS_TABLE} order by 1`);
  return rows.map(({ at }) => Number(at));
}

export async function applyMigrations(tx: Executor, migrations: MigrationMeta[]): Promise<void> {
  await tx.execute(CREATE_RECORD);
  for (const { sql: statements, hash, folderMillis } of migrations) {
    // Drizzle Kit writes this schema into each foreign key.
    for (const statement of statements) await tx.execute(statement.replaceAll('"public".', ''));
    await tx.execute(sql`insert into ${sql.raw(MIGRATIONS_TABLE)} values (${folderMillis}, ${hash})`);
  }
}

/** 0.1.0 used Drizzle's record. Its rows stay there too, so that a 0.1.0 server can restart during an upgrade. */
async function adoptDrizzleRecord(tx: Executor, ours: MigrationMeta[]): Promise<void> {
  await tx.execute(CREATE_RECORD);
  await tx.execute(`
    insert into ${MIGRATIONS_TABLE} select created_at, hash from drizzle.__drizzle_migrations
    where created_at in (${ours.map(({ folderMillis }) => folderMillis)}) on conflict do nothing`);
}

export function migrate(db: Db): Promise<void> {
  const ours = readMigrations();
  return db.transaction(async (tx) => {
    await lockMigrations(tx);
    const [{ schema, recorded, found } = {}] = await tx.execute(FIND_STORE);
    // An empty store in front of the real one would know of no payment.
    if (found && found !== schema) {
      throw new Error(
        `the search path starts with the schema "${schema}", but there is a store further along it, in "${found}". Set search_path to the one that you mean`,
      );
    }
    if (found && !recorded) await adoptDrizzleRecord(tx, ours);
    const applied = found ? await appliedMigrations(tx) : [];
    const due = ours.filter(({ folderMillis }) => !applied.includes(folderMillis));
    if (due.length > 0) await applyMigrations(tx, due);
  });
}
