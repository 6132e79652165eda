import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { defineTool, defineWorkflow } from '@/lib/sdk/workflow';
import { activitySlot } from '@/lib/server/ledger/run-row';
import { openDatabase } from '@/lib/server/platform/db/open';
import { copyRun } from '@/test/copy-runs';
import { SOON, verification } from '@/test/lived-in-store';
import { caseOf, drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { startServer } from '@/test/server';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';

const LONG_AGO = Date.now() - 100 * 86_400_000;

describe('retention', () => {
  const server = useServer('postgres', { tools: PAYMENT_TOOLS });
  const get = async (path) => (await server.request('GET', path)).json;
  const post = (path, body = {}, on = server) => on.request('POST', path, { body });
  const runs = {};
  let database;

  async function thread(options = {}, answer = 'Done.') {
    const run = await drive(server, options);
    await run.model('first', answer);
    await run.release();
    return run.id;
  }

  async function abandoned(id) {
    await post(`/v1/runs/${id}/abandon`);
    return id;
  }

  async function workflow(id) {
    const pay = defineTool({
      name: 'wire',
      input: z.object({ to: z.string() }),
      output: z.object({}),
      run: () => ({}),
    });
    const payroll = defineWorkflow({
      name: 'payroll',
      async run(context) {
        await context.parallel([(branch) => branch.tool(pay, { to: `${id} north` })]);
        return context.tool(pay, { to: `${id} tax` });
      },
    });
    return (
      await harness(server)
        .appOf({ tools: [pay], workflows: [payroll] })
        .run(payroll, undefined, { id })
    ).run;
  }

  const branchOf = async (root) => (await database.query('select id from runs where root_id = $1', [root]))[0][0];
  const escalate = (id) => caseOf(server, id, 0).act('notes', { kind: 'cannot_tell', text: 'Look at this' });

  beforeAll(async () => {
    database = await openDatabase(server.store);
    const { token } = (await post('/api/tokens', { role: 'agent', name: 'other', project: 'other' })).json;
    runs.idle = await thread();
    runs.closed = await abandoned(await thread());
    runs.workflow = await workflow('january');
    runs.otherProject = await thread({ token });
    runs.notAThread = await thread({ thread: false });
    runs.replayed = await thread();
    runs.midTurn = await thread({}, null);
    runs.parked = (await park(server)).id;
    runs.unknown = await abandoned((await park(server)).id);
    await caseOf(server, runs.unknown, 3).act('reviewed', { text: 'Seen', seenAt: Date.now() + 1000 });
    runs.inReview = await thread();
    await escalate(runs.inReview);

    // The agent went on to another turn, and never came back for the write that a person confirmed.
    const owed = await park(server);
    await owed.resolve(paid(owed.input));
    const later = (await drive(server, { id: owed.id })).fork();
    await later.model('second', 'Something else.');
    await later.release();
    runs.owed = owed.id;

    runs.branchInReview = await workflow('february');
    await escalate(await branchOf(runs.branchInReview));
    runs.forkInReview = await workflow('march');
    const at = (await harness(server).log(runs.forkInReview)).findIndex(({ kind }) => kind === 'ToolCallRequested');
    runs.fork = (
      await post(`/api/runs/${runs.forkInReview}/cases/${at}/fork`, { requestId: randomUUID(), result: '{}' })
    ).json.run;
    await escalate(await abandoned(runs.fork));

    await database.query(
      `update runs set version = version + 1, last_at = $1, slot = $2,
         record = regexp_replace(record, '"openedAt":[0-9.]+', '"openedAt":1')`,
      [LONG_AGO, activitySlot(LONG_AGO)],
    );
    await thread({ id: runs.replayed });
    runs.recent = await thread();
    runs.justClosed = await abandoned(await thread());
    // More than a page of old runs that are not this policy's.
    await copyRun(database, runs.otherProject, { last: 250, text: 'thread', at: LONG_AGO - 1000, every: 0 });
  });
  afterAll(() => database.close());

  const touched = async () => {
    const done = await database.query(`select action, run_id from actions where actor_id = 'retention'`);
    const nameOf = (id) => Object.keys(runs).find((name) => runs[name] === id) ?? 'a branch';
    return done.map(([action, id]) => `${action} ${nameOf(id)}`).sort();
  };

  test('is off until it is set, and a preview changes nothing', async () => {
    expect(await get('/api/retention')).toEqual(
      ['default', 'other'].map((project) => ({ project, finishIdleDays: null, eraseClosedDays: null })),
    );
    expect(await get('/api/retention/preview?finishIdleDays=30')).toEqual({ finish: 1, erase: 0, kept: 3 });
    expect(await get('/api/retention/preview?eraseClosedDays=30')).toEqual({ finish: 0, erase: 3, kept: 6 });
    expect(await get('/api/retention/preview?finishIdleDays=101&eraseClosedDays=101')).toEqual({
      finish: 0,
      erase: 0,
      kept: 0,
    });
    expect((await get('/api/retention/preview?project=other&finishIdleDays=30')).finish).toBe(251);
    for (const body of [
      { finishIdleDays: 0, eraseClosedDays: null },
      { finishIdleDays: 1.5, eraseClosedDays: 1 },
      { eraseDays: 1 },
    ])
      expect((await post('/api/retention', body)).status).toBe(400);
    expect(await touched()).toEqual([]);
  });

  test('an admin of one project neither sees nor sets another’s', async () => {
    const { token } = (await post('/api/tokens', { role: 'admin', name: 'theirs', project: 'other' })).json;
    const ask = (method, path, body?) => server.request(method, path, { token, body });
    expect((await ask('GET', '/api/retention')).json).toMatchObject([{ project: 'other' }]);
    expect((await ask('GET', '/api/retention/preview?finishIdleDays=1')).status).toBe(403);
    expect((await ask('POST', '/api/retention', { finishIdleDays: 1, eraseClosedDays: 1 })).status).toBe(403);
  });

  test('two servers do what the preview said, once, and touch no run that needs a person', async () => {
    const second = await startServer('postgres', { store: server.store });
    onTestFinished(second.kill);
    const policy = { finishIdleDays: 30, eraseClosedDays: 30 };
    await post('/api/retention', policy);
    await post('/api/retention', policy, second);
    const expected = ['run.erase a branch', 'run.erase closed', 'run.erase workflow', 'run.finish idle'];
    await expect.poll(touched, SOON).toEqual(expected);
    await second.stop();
    expect(await get('/api/retention/preview?finishIdleDays=30&eraseClosedDays=30')).toEqual({
      finish: 0,
      erase: 0,
      kept: 9,
    });
    expect(await touched()).toEqual(expected);
    expect((await get('/api/audit/actions?q=retention.change')).actions).toMatchObject([
      {
        detail: [
          ['erase_closed_days', '30'],
          ['finish_idle_days', '30'],
          ['project', 'default'],
        ],
      },
    ]);
    expect((await get('/api/retention'))[0]).toMatchObject({ ...policy, changed: { by: 'DRYDOCK_ADMIN_TOKEN' } });
    expect(await verification(server)).toMatchObject({ erased: 3 });
  });
});
