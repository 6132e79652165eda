import postgres from 'postgres';
import { renewPooledSessions } from './pgbouncer';

/**
 * Puts a store's clock ahead by `ms` for the next server, which must be given the environment that this returns. The embedded
 * engine goes by the server's clock. On Postgres, a function in the store's schema stands in for the database's own.
 */
export async function moveClock({ databaseUrl }: { databaseUrl?: string }, ms: number) {
  if (databaseUrl) {
    const sql = postgres(databaseUrl, { max: 1 });
    await sql.unsafe(`
      create or replace function public.clock_timestamp() returns timestamptz
        return pg_catalog.clock_timestamp() + ${ms} * interval '1 ms';
      alter database "${sql.options.database}" set search_path = public, pg_catalog`);
    await sql.end();
    await renewPooledSessions(sql.options.database);
  }
  return { NODE_OPTIONS: `--import=data:text/javascript,const{now}=Date;Date.now=()=>now()+${ms}` };
}
