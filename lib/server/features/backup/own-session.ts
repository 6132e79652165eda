/** A Postgres connection apart from the server's pool, for one transaction that may last as long as a store is large. */
import postgres from 'postgres';
import type { Connection } from '@/lib/server/platform/db/database';
import { cannotUse, inspectServer, ONE_CONNECTION } from '@/lib/server/platform/db/postgres';

/** That transaction's first statement. The settings end with it, so a pooler hands them to nobody else. */
export const UNHURRIED = `
  select set_config(name, '0', true) from pg_settings
  where name in ('statement_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout')`;

export async function ownSession(url: string): Promise<Pick<Connection, 'client' | 'close'>> {
  const client = postgres(url, ONE_CONNECTION);
  const close = (): Promise<void> => client.end({ timeout: 5 });
  try {
    await inspectServer(client);
  } catch (error) {
    await close();
    throw cannotUse(error);
  }
  return { client, close };
}
