/** A store's tables, as Postgres lists them. Backups name none themselves, so a new table cannot be forgotten. */
import type { Executor } from '@/lib/server/platform/db/database';
import { MIGRATIONS_TABLE, OWN_SCHEMA } from '@/lib/server/platform/db/migrate';

/** Names are quoted for SQL, where they need it. */
export type Table = { name: string; columns: string[]; types: string[] };

/** Without the record of migrations, which a backup holds in its header. */
export async function listTables(db: Executor): Promise<Table[]> {
  return db.execute<Table>(`
    select quote_ident(relname) as name,
      array_agg(quote_ident(attname) order by attnum) as columns,
      array_agg(format_type(atttypid, atttypmod) order by attnum) as types
    from pg_class join pg_attribute on attrelid = pg_class.oid
    where relnamespace = ${OWN_SCHEMA} and relkind = 'r' and relname <> '${MIGRATIONS_TABLE}'
      and attnum > 0 and not attisdropped and attgenerated = ''
    group by relname order by relname`);
}
