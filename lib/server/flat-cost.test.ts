import { describe, expect, test } from 'vitest';
import { readInbox } from '@/lib/server/features/cases/inbox';
import { readBacklog } from '@/lib/server/features/metrics/backlog';
import { listRuns, runDetail } from '@/lib/server/features/runs/run-list';
import { INDEX_READER } from '@/lib/server/features/search/indexer';
import { openTools } from '@/lib/server/ledger/tools/registry';
import { copyRun } from '@/test/copy-runs';
import { withStore } from '@/test/inspect-store';
import { drive, PAYMENT_TOOLS, park } from '@/test/payments';
import { ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

const RUNS = 6000;

/** The most rows that any one node of a plan looked at. */
const rowsSeen = (node) =>
  Math.max(
    (node['Actual Rows'] + (node['Rows Removed by Filter'] ?? 0)) * node['Actual Loops'],
    ...(node.Plans ?? []).map(rowsSeen),
  );

describe.each(ENGINES)('on %s', (engine) => {
  const server = useServer(engine, { tools: PAYMENT_TOOLS });

  test('no screen’s statements read the whole store, with statistics or without', async () => {
    const idle = await drive(server, { name: 'idle-1' });
    await idle.model('first', 'Done.');
    await idle.release();
    const parked = await park(server);

    await withStore(server, async (database) => {
      await copyRun(database, idle.id, { last: RUNS, text: 'idle-1', at: 1e12, every: 1000 });
      await copyRun(database, parked.id, { last: RUNS / 2, text: 'orders-4400', at: 1e12, every: 2000 });
      const heavy = [];
      async function query(text, params) {
        const [[[{ Plan }]]] = await database.query(`explain (analyze, format json) ${text}`, params);
        if (rowsSeen(Plan) > RUNS / 4) heavy.push(text);
        return database.query(text, params);
      }
      const reader = { database: { ...database, query }, tools: await openTools(database, []), actor: INDEX_READER };
      for (const prepare of ['select 1', 'analyze']) {
        await database.query(prepare);
        for (const state of [undefined, 'idle', 'parked', 'closed']) await listRuns(reader, { state });
        await runDetail(reader, idle.id);
        await readInbox(reader, reader.actor, { limit: 50 });
        if (prepare === 'analyze') await readBacklog(reader.database);
        expect(heavy, `after ${prepare}`).toEqual([]);
      }
    });
  });
});
