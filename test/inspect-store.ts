import { readEntry } from '@/lib/server/ledger/actions/read-actions';
import { openDatabase } from '@/lib/server/platform/db/open';
import type { TestServer } from './server';

/** Runs `work` on a server's store. An embedded store has one holder, so the server is killed first and restarted after. */
export async function withStore(server: TestServer, work) {
  if (server.engine === 'embedded') await server.kill();
  const database = await openDatabase(server.store);
  try {
    return await work(database);
  } finally {
    await database.close();
    if (server.engine === 'embedded') await server.restart();
  }
}

/** The audit log's entries, oldest first. */
export async function readActions(server: TestServer) {
  const rows = await withStore(server, ({ query }) => query('select entry, words from actions order by position'));
  return rows.map(([entry, words]) => readEntry({ entry, words }));
}

/** The tables with a row that matches this regular expression, in any case. */
export const tablesHolding = (server: TestServer, pattern: string): Promise<string[]> =>
  withStore(server, async ({ query }) => {
    const found = [];
    for (const [table] of await query(`select tablename from pg_tables where schemaname = 'public' order by 1`)) {
      if ((await query(`select 1 from "${table}" as whole where whole::text ~* $1 limit 1`, [pattern])).length)
        found.push(table);
    }
    return found;
  });
