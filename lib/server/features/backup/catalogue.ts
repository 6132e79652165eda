/** A store's tables, as Postgres lists them. Backups name none themselves, so a new table cannot be forgotten. */
import { sql } from 'drizzle-orm';
import type { Db } from '@/lib/server/platform/db/database';

export type Executor = Pick<Db, 'execute'>;

/** Names are quoted for SQL, where they need it. */
export type Table = { name: string; columns: string[]; types: string[] };

export async function listTables(db: Executor): Promise<Table[]> {
  return db.execute<Table>(sql`
    select quote_ident(relname) as name,
      array_agg(quote_ident(attname) order by attnum) as columns,
      array_agg(format_type(atttypid, atttypmod) order by attnum) as types
    from pg_class join pg_attribute on attrelid = pg_class.oid
    where relnamespace = 'public'::regnamespace and relkind = 'r' and attnum > 0 and not attisdropped and attgenerated = ''
    group by relname order by relname`);
}
