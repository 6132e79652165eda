/**
 * Runs that release 0.1.0 left open, made with its own server and SDK. It had no table of writes, took any error for a
 * failure, and sent an interrupted write again by default.
 */
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { Client, Recorder, runIdForThread } from '@/lib/sdk';
import { defineLoop, defineTool, defineWorkflow } from '@/lib/sdk/workflow';
import { checkBackup } from '@/lib/server/features/backup/backup-file';
import { loadTables } from '@/lib/server/features/backup/load-tables';
import { makeStore } from '@/lib/server/features/backup/new-store';
import { caseOf, drive, inboxOf } from '@/test/payments';
import { startServer } from '@/test/server';
import { createStore, FEATURE_ENGINES } from '@/test/store';
import { moveClock } from '@/test/store-clock';
import { harness } from '@/test/workflows';
import { TOOLS } from '@/test/writes/desk';

const BACKUP = join(import.meta.dirname, '0.1.0', 'open-writes.backup');

test.each(FEATURE_ENGINES)('the writes of 0.1.0 are known on %s, and its open runs go on', async (engine) => {
  const [store, summary] = [await createStore(engine), await checkBackup(BACKUP)];
  await makeStore(store, (tx) => loadTables(tx, BACKUP, summary));
  // The store's clock stands where the backup was taken, or its writes would one day be too old to matter.
  const env = await moveClock(store, Date.parse(summary.header.taken_at) - Date.now());
  const server = await startServer(engine, { tools: TOOLS, store, env });
  onTestFinished(server.kill);
  const { appOf, get, children } = harness(server);
  const inbox = (name) => inboxOf(server, runIdForThread(name));
  const answer = async (id, input) =>
    caseOf(server, id, (await get(`/api/runs/${id}`)).length - 1).act('answer', { input });

  for (const input of [
    { order: 'A', cents: 500 },
    { order: 'B', cents: 700 },
  ]) {
    expect((await (await drive(server)).begin('refund', { ...input, reason: 'again' })).json.error.details.cause).toBe(
      'held',
    );
  }
  expect([await inbox('paid'), await inbox('timed-out')]).toEqual([[], ['review:1']]);
  await expect.poll(() => inbox('stalled'), { timeout: 10_000 }).toEqual(['parked:1']);

  const run = await Recorder.open(
    new Client({ url: server.url, token: server.token }),
    runIdForThread('claimed again'),
    {
      head: { agent_def_hash: 'job', input: null },
    },
  );
  const claim = { name: 'claim', input: { order: 'D' }, key: 'D', declaration: { effect: 'write' } };
  expect((await run.tool(claim, async () => ({ value: 'paid twice' }))).json.text).toBe('"paid D"');
  await run.release();

  const paid = [];
  const plain = defineTool({ name: 'plain', run: ({ order }) => paid.push(order) });
  async function task(context) {
    await context.tool(plain, { order: 'E' });
    if (!(await context.ask('Sent?', z.boolean()))) throw new Error('not sent');
  }
  const branchFor = (order) => async (branch) => {
    await branch.tool(plain, { order });
    if (order === 'G') await branch.ask('More?', z.boolean());
    return order;
  };
  const app = appOf({
    workflows: [
      defineLoop({ name: 'retrying', start: 'a', tasks: { a: { retries: 1, run: task } } }),
      defineWorkflow({ name: 'fan', run: (context) => context.parallel(['F', 'G'].map(branchFor)) }),
    ],
  });
  await answer(runIdForThread('loop'), 'false');
  expect((await app.resume('loop')).status).toBe('waiting');
  await answer((await children(runIdForThread('fan')))[1], 'true');
  expect([await app.resume('fan'), paid]).toMatchObject([{ status: 'completed', output: ['F', 'G'] }, []]);

  const [, orphan] = await children(runIdForThread('abandoned'));
  await expect.poll(async () => (await get(`/api/runs/${orphan}`)).status, { timeout: 10_000 }).toBe('abandoned');
});
