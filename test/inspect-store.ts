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
