/** The write contract in workflows and loops, where a run has branches, passes and forks. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { Declined, defineTool, defineWorkflow, startWorker } from '@/lib/sdk/workflow';
import { caseOf, drive, inboxOf } from '@/test/payments';
import { FEATURE_ENGINES } from '@/test/store';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';
import { newOrder, TOOLS, timeOut } from './desk';

describe.each(FEATURE_ENGINES)('families on %s', (engine) => {
  const server = useServer(engine, { tools: TOOLS });
  const { appOf, get, log, children, run } = harness(server);

  function provider(name = 'plain', after = () => undefined) {
    const paid = [];
    const tool = defineTool({
      name,
      run: async ({ order }, { key }) => (await after(paid.push({ order, key }))) ?? `re_${paid.length}`,
    });
    return { tool, paid, orders: () => paid.map(({ order }) => order).sort() };
  }
  const failing = (times) =>
    defineTool({
      name: 'mail',
      effect: 'idempotent',
      run: () => (times-- > 0 ? Promise.reject(new Error('SMTP 421')) : 'sent'),
    });
  const loopOf = (body) => ({ start: 'a', tasks: { a: { retries: 2, run: body } } });
  const fork = (id, seq, body) =>
    server.request('POST', `/api/runs/${id}/cases/${seq}/fork`, { body: { requestId: randomUUID(), ...body } });

  const cycle = {};
  cycle.self = cycle;
  test.each([
    ['times out', timeOut],
    ['returns a cycle', () => cycle],
    ['returns what cannot be kept', () => ({ receipt: Symbol() })],
    ['returns more than a request can hold', () => 'x'.repeat(9_000_000)],
  ])('a loop’s retries do not get round a write that pays and %s', async (_, after) => {
    const { tool, paid } = provider('plain', after);
    const outcome = await run(loopOf((context) => context.tool(tool, { order: 'A' })));
    expect([outcome.status, paid.length, await inboxOf(server, outcome.run)]).toEqual(['parked', 1, ['parked:2']]);
    expect((await caseOf(server, outcome.run, 2).view()).reports).toMatchObject([{ kind: 'error' }]);
  });

  test('a worker sends again a write that may be retried, under its key', async () => {
    const { tool, paid } = provider('resent', (count) => (count === 1 ? timeOut() : undefined));
    const workflow = defineWorkflow({ name: 'resending', run: (context) => context.tool(tool, { order: 'A' }) });
    const app = appOf({ workflows: [workflow] });
    const outcome = await app.run(workflow);
    expect(outcome.status).toBe('waiting');
    onTestFinished((await startWorker(app)).stop);
    await expect.poll(async () => (await get(`/api/runs/${outcome.run}`)).state, { timeout: 20_000 }).toBe('closed');
    expect(paid).toEqual([paid[0], paid[0]]);
  });

  test('a retried pass is given copies of its writes, in branches too, and the next cycle makes its own', async () => {
    const [{ tool, orders }, mail] = [provider(), failing(2)];
    const outcome = await run(
      loopOf(async (context) => {
        for (const order of ['A', 'A']) await context.tool(tool, { order });
        await context.parallel(['B', 'B', 'C'].map((order) => (branch) => branch.tool(tool, { order })));
        await context.tool(mail, {});
        if (context.cycle === 1) context.nextIteration();
      }),
    );
    expect([outcome.status, orders().join('')]).toEqual(['completed', 'AAAABBBBCC']);
  });

  test('a retried pass makes only the write that was declined, and one that it rewords is held', async () => {
    let declines = 1;
    const { tool, orders } = provider();
    const refusing = defineTool({
      ...tool,
      run: (input, call) =>
        input.order === 'B' && declines-- ? Promise.reject(new Declined('no')) : tool.run(input, call),
    });
    const outcome = await run(
      loopOf((context) =>
        context.parallel(['A', 'B', 'C'].map((order) => (branch) => branch.tool(refusing, { order }))),
      ),
    );
    expect([outcome.status, orders()]).toEqual(['completed', ['A', 'B', 'C']]);

    const [reworded, mail] = [provider(), failing(1)];
    const held = await run(
      loopOf(async (context) => {
        await context.tool(reworded.tool, { order: 'A', memo: `wording ${await context.random()}` });
        await context.tool(mail, {});
      }),
    );
    expect([held.status, reworded.paid.length, (await get(`/api/runs/${held.run}`)).cause]).toEqual([
      'parked',
      1,
      'held',
    ]);
  });

  test('a worker goes on from a held branch once a person lets it be sent', async () => {
    const [{ tool, paid }, input] = [provider('refund'), { order: newOrder(), cents: 5 }];
    const workflow = defineWorkflow({
      name: 'twice',
      run: (context) => context.parallel([0, 1].map(() => (branch) => branch.tool(tool, input))),
    });
    const app = appOf({ workflows: [workflow] });
    const outcome = await app.run(workflow);
    const { items } = (await get('/api/inbox')).groups.find(({ group }) => group === 'held');
    const branches = await children(outcome.run);
    const { runId, seq } = items.find((item) => branches.includes(item.runId));
    expect([outcome.status, paid.length]).toEqual(['parked', 1]);
    onTestFinished((await startWorker(app)).stop);
    await caseOf(server, runId, seq).act('resolve', { verdict: 'send' });
    await expect
      .poll(async () => (await get(`/api/runs/${outcome.run}`)).status, { timeout: 20_000 })
      .toBe('completed');
    expect(paid.length).toBe(2);
  });

  test('abandoning a running payout begins no more writes, lets those under way report, and closes every branch', async () => {
    const { tool, paid } = provider('plain', () => sleep(50));
    const id = randomUUID();
    const pay = async (branch) => {
      for (let nth = 0; nth < 200; nth++) await branch.tool(tool, { order: randomUUID() });
    };
    const workflow = defineWorkflow({
      name: 'payout',
      maxConcurrency: 4,
      run: (context) =>
        context.parallel([(branch) => branch.ask('Pay?', z.object({})), pay, (branch) => branch.parallel([pay, pay])]),
    });
    const running = appOf({ workflows: [workflow] })
      .run(workflow, null, { id })
      .catch(() => {});
    await expect.poll(() => paid.length, { timeout: 20_000 }).toBeGreaterThan(6);
    await server.request('POST', `/v1/runs/${id}/abandon`);
    const begun = (await get(`/api/runs/${id}`)).writes;
    await running;
    expect(paid.length).toBe(begun);
    const family = [...(await children(id)), ...(await children((await children(id))[2]))];
    const states = () =>
      Promise.all(
        family.map(async (branch) => [(await get(`/api/runs/${branch}`)).state, await inboxOf(server, branch)]),
      );
    await expect.poll(states, { timeout: 20_000 }).toEqual(Array(5).fill(['closed', []]));
  });

  test('an open run is forked only by abandoning it, and two forks do not both make its coming write', async () => {
    const { tool, paid } = provider();
    const read = defineTool({ name: 'read', effect: 'read', run: () => 1 });
    let wait = 60_000;
    const workflow = defineWorkflow({
      name: 'invoice',
      async run(context) {
        await context.tool(read, {});
        await context.sleep(wait);
        return context.tool(tool, { order: 'A' });
      },
    });
    const app = appOf({ workflows: [workflow] });
    const origin = (await app.run(workflow)).run;
    expect((await fork(origin, 1, {})).json.error.message).toContain('still open');
    const forks = [(await fork(origin, 1, { abandon: true })).json.run, (await fork(origin, 1, {})).json.run];
    expect((await get(`/api/runs/${origin}`)).status).toBe('abandoned');
    wait = 0;
    expect([(await app.resume(forks[0])).status, (await app.resume(forks[1])).status, paid.length]).toEqual([
      'completed',
      'parked',
      1,
    ]);
  });

  test.each([
    [500, 'completed', 2],
    [900_000, 'parked', 1],
  ])('a fork that repeats a write of %i cents, acknowledged by one person, is %s', async (cents, status, payments) => {
    const [{ tool, paid }, input] = [provider('refund'), { order: newOrder(), cents }];
    const workflow = defineWorkflow({
      name: 'refunding',
      run: (context) => context.parallel([(branch) => branch.tool(tool, input)]),
    });
    const app = appOf({ workflows: [workflow] });
    const origin = (await app.run(workflow)).run;
    const forked = await fork(origin, 1, { acknowledged: [`${(await children(origin))[0]}/1`] });
    expect([(await app.resume(forked.json.run)).status, paid.length]).toEqual([status, payments]);
  });

  test('an agent’s token cannot answer a workflow’s question, and any other resume is in the action log', async () => {
    const asking = (await run({ run: (context) => context.ask('Refund $10 to A?', z.boolean()) })).run;
    const intruder = await drive(server, { id: asking, token: await server.createToken('agent') });
    expect((await intruder.append('Resumed', { input: true }, 2)).status).toBe(403);
    expect((await log(asking)).length).toBe(2);

    const stock = await drive(server, { thread: false });
    await stock.append('Suspended', { reason: 'wait', input_schema: {}, kind: 'signal' });
    await stock.append('Resumed', { input: 1 });
    expect((await server.request('GET', '/api/audit/actions')).text).toContain('run.resume');
  });
});
