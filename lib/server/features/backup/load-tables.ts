/**
 * Fills an empty database from a backup, in the caller's transaction. Rows go into the schema that they came from, and
 * only then through later migrations, just as if the store had been upgraded in place.
 */

import { sql } from 'drizzle-orm';
import type { MigrationMeta } from 'drizzle-orm/migrator';
import type { Executor } from '@/lib/server/platform/db/database';
import { applyMigrations, OWN_SCHEMA, readMigrations } from '@/lib/server/platform/db/migrate';
import { type BackupHeader, type BackupSummary, readBackup } from './backup-file';
import { listTables, type Table } from './catalogue';

/** This release's migrations: those that the backup has been through, and the rest. */
export function migrationsAround({ migrations, release }: BackupHeader): [MigrationMeta[], MigrationMeta[]] {
  const ours = readMigrations();
  if (migrations.some((at, nth) => ours[nth]?.folderMillis !== at)) {
    throw new Error(
      `the backup has tables that this release does not know. Restore it with Drydock ${release} or later`,
    );
  }
  return [ours.slice(0, migrations.length), ours.slice(migrations.length)];
}

/** Without foreign keys tables load in any order, and an index is quicker to build than to fill. */
const SET_ASIDE = `
  select format('alter table %s drop constraint %I', conrelid::regclass, conname) as remove,
    format('alter table %s add constraint %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) as replace
  from pg_constraint where contype = 'f' and connamespace = ${OWN_SCHEMA}
  union all
  select format('drop index %s', indexrelid::regclass), pg_get_indexdef(indexrelid)
  from pg_index join pg_class on oid = indexrelid where relnamespace = ${OWN_SCHEMA} and not indisunique
  union all
  select format('alter table %I disable trigger user', tablename), format('alter table %I enable trigger user', tablename)
  from pg_tables where schemaname = current_schema()`;

async function insertPage(tx: Executor, { name, columns, types }: Table, page: string): Promise<number> {
  const values = types.map((type, at) => `(line ->> ${at})::${type}`);
  // Every value in a page is a string or null, which `jsonb` keeps exactly.
  const insert = sql.raw(`insert into ${name} (${columns}) select ${values}`);
  return (await tx.execute(sql`${insert} from jsonb_array_elements(${page}::text::jsonb) as line`)).count;
}

/** Returns the tables of the backup that no migration makes, which belong to something else that shared its database. */
export async function loadTables(
  tx: Executor,
  path: string,
  { header, rows, sha256 }: BackupSummary,
  afterPage?: () => Promise<unknown>,
): Promise<string[]> {
  await applyMigrations(tx, migrationsAround(header)[0]);
  const tables = await listTables(tx);
  const setAside = await tx.execute<{ remove: string; replace: string }>(SET_ASIDE);
  for (const { remove } of setAside) await tx.execute(remove);
  // A migration may have put in a first row.
  for (const { name } of tables) await tx.execute(`delete from ${name}`);

  const loaded = new Map<Table, number>();
  const skipped: string[] = [];
  let table: Table | undefined;
  for await (const item of readBackup(path)) {
    if ('table' in item) {
      table = tables.find(({ name }) => name === item.table);
      if (!table) skipped.push(item.table);
      else if (`${table.columns}` === `${item.columns}`) loaded.set(table, 0);
      else throw new Error(`the table ${table.name} in the backup does not have the columns that Drydock gave it`);
    } else if ('page' in item && table) {
      loaded.set(table, (loaded.get(table) ?? 0) + (await insertPage(tx, table, item.page)));
      await afterPage?.();
    } else if ('sha256' in item && item.sha256 !== sha256) throw new Error('the backup changed while it was read');
  }
  const short = tables.find((each) => loaded.get(each) !== (rows[each.name] ?? -1));
  if (short) throw new Error(`the backup does not hold all of the table ${short.name}`);

  for (const { replace } of setAside) await tx.execute(replace);
  // Only the large ones: statistics from a nearly empty table lead to plans that scan it whole.
  for (const [{ name }, count] of loaded) if (count > 1000) await tx.execute(`analyze ${name}`);
  return skipped;
}
