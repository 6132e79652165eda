/** A Postgres session apart from the server's pool, for one transaction that may last as long as a store is large. */
import postgres from 'postgres';
import type { Connection } from '@/lib/server/platform/db/database';
import { summariseError } from '@/lib/server/platform/log';

const UNHURRIED = { statement_timeout: '0', idle_in_transaction_session_timeout: '0', synchronous_commit: 'on' };

export async function ownSession(url: string): Promise<Pick<Connection, 'client' | 'close'>> {
  const client = postgres(url, { max: 1, max_lifetime: null, onnotice: false, connect_timeout: 10 });
  const close = (): Promise<void> => client.end({ timeout: 5 });
  try {
    for (const [name, value] of Object.entries(UNHURRIED)) await client`select set_config(${name}, ${value}, false)`;
  } catch (error) {
    await close();
    throw new Error(`cannot use the database at DATABASE_URL: ${summariseError(error).message}`);
  }
  return { client, close };
}
