import { describe, expect, test } from 'vitest';
import { listProjects } from '@/lib/server/features/access/projects';
import { closeAbandonedBranches } from '@/lib/server/features/cases/abandon-branches';
import { INBOX_TALLIES, readInbox } from '@/lib/server/features/cases/inbox';
import { parkExpiredWrites } from '@/lib/server/features/driving/open-write';
import { readBacklog } from '@/lib/server/features/metrics/backlog';
import { listRuns, runDetail } from '@/lib/server/features/runs/run-list';
import { INDEX_READER } from '@/lib/server/features/search/indexer';
import { openTools } from '@/lib/server/ledger/tools/registry';
import { readWrite, writesLike } from '@/lib/server/ledger/writes';
import { startMasking } from '@/lib/server/visibility/known-secrets';
import { copyRun } from '@/test/copy-runs';
import { withStore } from '@/test/inspect-store';
import { drive, PAYMENT_TOOLS, park } from '@/test/payments';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';

const RUNS = 6000;
const PARKED = RUNS / 2;

/** The most rows that any one node of a plan looked at. */
const rowsSeen = (node) =>
  Math.max(
    (node['Actual Rows'] + (node['Rows Removed by Filter'] ?? 0)) * node['Actual Loops'],
    ...(node.Plans ?? []).map(rowsSeen),
  );

/** The store, with each statement explained before it runs. Those that look at much of it are put in `heavy`. */
function explained(database) {
  const heavy = [];
  async function query(text, params) {
    const [[[{ Plan }]]] = await database.query(`explain (analyze, format json) ${text}`, params);
    // The inbox adds up every open case, and may read those and nothing else.
    const most = text === INBOX_TALLIES ? PARKED + 10 : RUNS / 4;
    if (rowsSeen(Plan) > most) heavy.push(text);
    return database.query(text, params);
  }
  return { database: { ...database, query }, heavy };
}

describe.each(FEATURE_ENGINES)('on %s', (engine) => {
  const server = useServer(engine, { tools: PAYMENT_TOOLS });

  test('no screen’s statements read the whole store, with statistics or without', async () => {
    const idle = await drive(server, { name: 'idle-1' });
    await idle.model('first', 'Done.');
    await idle.release();
    const parked = await park(server);

    await withStore(server, async (database) => {
      await copyRun(database, idle.id, { last: RUNS, text: 'idle-1', at: 1e12, every: 1000 });
      await copyRun(database, parked.id, { last: PARKED, text: 'orders-4400', at: 1e12, every: 2000 });
      // A project whose few runs are older than all the others.
      await database.query(`update runs set project = 'small' where last_at < 1e12 + 20000`);
      const { database: watched, heavy } = explained(database);
      const reader = { database: watched, tools: await openTools(database, []), actor: INDEX_READER };
      // No tool here masks anything, so masking starts no job.
      await startMasking({ ...reader, ledger: { beforeCommit() {} }, jobs: {} }, async () => {});
      for (const prepare of ['select 1', 'analyze']) {
        await database.query(prepare);
        for (const projects of [undefined, ['small'], ['default']]) {
          const actor = { ...reader.actor, projects };
          for (const state of [undefined, 'idle', 'parked', 'closed']) await listRuns({ ...reader, actor }, { state });
          await readInbox(reader, actor, { limit: 50 });
        }
        expect(await listProjects(watched, reader.actor)).toEqual(['default', 'small']);
        await runDetail(reader, idle.id);
        if (prepare === 'analyze') await readBacklog(reader.database);
        expect(heavy, `after ${prepare}`).toEqual([]);
      }
    });
  });
});

describe.each(FEATURE_ENGINES)('with many writes on %s', (engine) => {
  const server = useServer(engine, { tools: PAYMENT_TOOLS });

  test('neither the lookups for a new write nor the sweeps read the whole store', async () => {
    const parent = await drive(server, { thread: false });
    const branch = await drive(server, { name: 'branch-1', thread: false });
    await branch.call('refund', { order: 'ORD-1', cents: 100 });
    await branch.append('RunCompleted', { output: null });
    const stalled = await drive(server, { name: 'stalled-1' });
    await stalled.begin('pay', { order: 'ORD-2', cents: 100 });
    await Promise.all([parent.release(), stalled.release()]);

    await withStore(server, async (database) => {
      await copyRun(database, branch.id, { last: RUNS, text: 'branch-1', at: 1e12 });
      await copyRun(database, stalled.id, { last: RUNS / 2, text: 'stalled-1', at: 1e12 });
      // The copies become branches that have ended, and stalled writes that may be sent again for a long time yet.
      await database.query(`update runs set parent_id = $1, root_id = $1 where state = 'closed'`, [parent.id]);
      await database.query(`update runs set parks_at = 9e15 where cause = 'open_call'`);
      await database.query(
        `insert into writes (run_id, seq, tool, basis, identity, nth, shared_key, lane, outcome, at)
         select id, 1, 'refund', 'copied', id, 0, id, id, 'done', last_at from runs on conflict do nothing`,
      );
      const write = await readWrite(database, { runId: branch.id, seq: 1 });
      const inRetriedPass = { ...write, sharedKey: 'key', lane: 'lane', tries: [['pass', 1]] };
      // So many copies of one write that a lookup of its identity does not reach them all.
      await database.query(
        `insert into writes (run_id, seq, tool, basis, identity, nth, outcome, at)
         select $1, 10 + n, 'refund', 'copied', $2, n, 'copied', n from generate_series(1, 30) as n`,
        [branch.id, write.identity],
      );

      const watched = explained(database);
      for (const prepare of ['select 1', 'analyze']) {
        await database.query(prepare);
        await readWrite(watched.database, write);
        expect(await writesLike(watched.database, write)).toContainEqual(write);
        expect(await writesLike(watched.database, inRetriedPass, [1])).toContainEqual(write);
        await parkExpiredWrites(watched);
        await closeAbandonedBranches(watched);
        expect(watched.heavy, `after ${prepare}`).toEqual([]);
      }
    });
  });
});
