/** Two teams on one server. `zoo.test.ts` tries every route from outside a project, and this is the rest. */

import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { Client } from '@/lib/sdk/client';
import { runIdForThread } from '@/lib/sdk/run-names';
import { finishThread } from '@/lib/sdk/threads';
import { defineTool, defineWorkflow } from '@/lib/sdk/workflow';
import { withStore } from '@/test/inspect-store';
import { SOON } from '@/test/lived-in-store';
import { caseOf, drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { addReceiver } from '@/test/receiver';
import { salvorLog, writeSalvorStore } from '@/test/salvor-store';
import { runCli, type TestServer } from '@/test/server';
import { scratchDir } from '@/test/store';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';
import { Desk, newOrder, TOOLS } from '@/test/writes/desk';

const server = useServer('postgres', { tools: { ...PAYMENT_TOOLS, ...TOOLS } });

/** The server as the agents of one project reach it. */
const teams: Record<string, TestServer> = {};
beforeAll(async () => {
  for (const project of ['default', 'billing', 'growth']) {
    const token = await server.createToken('agent', project, project);
    teams[project] = { url: server.url, request: server.request, token };
  }
});

const get = async (path, as = {}) => (await server.request('GET', path, as)).json;
const post = (path, body, as = {}) => server.request('POST', path, { ...as, body });
const person = (role, projects) => server.createUser(role, undefined, undefined, projects);
const limit = ({ id }, projects, as = {}) =>
  server.request('PATCH', `/api/people/${id}`, { ...as, body: { projects } });
const parkIn = (project) => park(teams[project], { order: newOrder(), cents: 100 });
const listed = async (query, as = {}) => (await get(`/api/runs?${query}`, as)).runs.map(({ id }) => id);

describe('threads and writes', () => {
  test('one thread id and one refund are two runs and two payments, and each project replays only its own', async () => {
    const [thread, order] = [`ticket-${randomUUID()}`, newOrder()];
    const desks = Object.values(teams).map((team) => new Desk(team, { thread }));
    for (const _ of ['made', 'replayed']) await Promise.all(desks.map((desk) => desk.ask(`refund ${order}`)));

    expect(desks.map(({ paid }) => paid.length)).toEqual([1, 1, 1]);
    expect(new Set(desks.map(({ paid }) => paid[0].key)).size).toBe(3);
    for (const project of Object.keys(teams))
      expect(await get(`/api/runs/${runIdForThread(thread, { project })}`)).toMatchObject({ project, writes: 1 });
    expect(await new Desk(teams.billing).ask(`refund ${order}`)).toBe('write_held');
    const finished = await finishThread(thread, { client: new Client(teams.growth) });
    expect(finished.run).toBe(runIdForThread(thread, { project: 'growth' }));
  });

  test('a key that holds across runs is copied within a project, and is another key in the next', async () => {
    const input = { order: newOrder(), cents: 100 };
    async function pay(project) {
      const run = await drive(teams[project], { thread: false });
      const { json } = await run.intent('tool', { tool: 'pay', input, drydock: { key: input.order } });
      if (!json.settled) await run.complete(paid(input, `re_${project}`));
      return [json.idempotency_key, json.output?.receipt];
    }
    expect([await pay('default'), await pay('billing'), await pay('billing'), await pay('default')]).toEqual([
      [`pay:${input.order}`, undefined],
      [`billing/pay:${input.order}`, undefined],
      [`billing/pay:${input.order}`, 're_billing'],
      [`pay:${input.order}`, 're_default'],
    ]);
  });

  test('a stock client is refused a taken id, and even its drive token opens nothing to another project', async () => {
    const id = randomUUID();
    const { drive_token } = (await post('/v1/client-runs', { run_id: id }, { token: teams.billing.token })).json;
    for (const { token } of [teams.growth, server]) {
      const as = { token, headers: { 'x-drive-token': drive_token } };
      const { status, json } = await post('/v1/client-runs', { run_id: id }, as);
      expect([status, json.error.code, json.error.message]).toEqual([
        409,
        'run_exists',
        expect.stringContaining('another project'),
      ]);
      expect((await post(`/v1/client-runs/${id}/heartbeat`, {}, as)).json.error.code).toBe('unknown_run');
    }
  });

  test('a thread has one run in a project, whether the stock client or the SDK began it', async () => {
    const thread = randomUUID();
    await (await drive(teams.billing, { id: thread })).release();
    for (const project of ['billing', 'default']) await new Desk(teams[project], { thread }).ask('hello');
    expect(await get(`/api/runs/${thread}`)).toMatchObject({ project: 'billing', modelCalls: 1 });
    expect(await listed(`project=default&state=idle`)).not.toContain(thread);

    const desk = new Desk(teams.billing);
    await desk.ask('hello');
    await expect(drive(teams.billing, { id: desk.thread })).rejects.toThrow(
      runIdForThread(desk.thread, { project: 'billing' }),
    );
  });

  test('an import goes to the project that is named, where the SDK goes on with its threads', async () => {
    const log = salvorLog(`imported-${randomUUID()}`).model('first', 'Hello.');
    const file = writeSalvorStore(join(scratchDir(), 'salvor.db'), [log]);
    const into = (project) =>
      runCli(['import', file, '--project', project], { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });
    expect((await into('billing')).code).toBe(0);
    expect(await into('growth')).toMatchObject({ code: 1, stdout: expect.stringContaining('another project') });
    expect((await finishThread(log.id, { client: new Client(teams.billing) })).run).toBe(log.id);
  });
});

describe('workflows', () => {
  const wire = defineTool({ name: 'wire', onRepeat: 'allow', run: () => 'sent' });
  const payroll = defineWorkflow({
    name: 'payroll',
    async run(context) {
      await context.parallel([(branch) => branch.tool(wire, {})]);
      return context.ask('Go on?', z.boolean());
    },
  });
  const appIn = (project) => harness(teams[project]).appOf({ tools: [wire], workflows: [payroll] });
  const dueIn = async (project) =>
    (await post('/api/due-runs', { programs: ['workflow:payroll'] }, { token: teams[project].token })).json.map(
      ({ run }) => run,
    );

  test('branches and forks are in their workflow’s project, and only its workers are woken', async () => {
    const id = randomUUID();
    const [ours, theirs] = await Promise.all(
      ['billing', 'growth'].map((project) => appIn(project).run(payroll, undefined, { id })),
    );
    expect([ours.run, theirs.run]).toEqual([
      runIdForThread(id, { project: 'billing' }),
      runIdForThread(id, { project: 'growth' }),
    ]);
    const [branch] = await harness(server).children(ours.run);
    const { waitsAt } = await get(`/api/runs/${ours.run}`);
    const fork = (await caseOf(server, ours.run, waitsAt).act('fork', { abandon: true })).json.run;
    for (const run of [branch, fork]) expect((await get(`/api/runs/${run}`)).project).toBe('billing');
    expect([await dueIn('billing'), await dueIn('growth'), await dueIn('default')]).toEqual([[fork], [], []]);
    expect(await appIn('billing').resume(fork)).toMatchObject({ run: fork, status: 'waiting' });
  });

  test('a log that names another project’s run as its parent, child or origin gets nothing of it', async () => {
    const theirs = await parkIn('billing');
    const begin = async (drydock) => {
      const head = JSON.stringify({ agent_def_hash: 'workflow:x', input: null, drydock });
      const [id, token] = [randomUUID(), `dt_${randomUUID().replaceAll('-', '')}`];
      return { id, token, ...(await post(`/api/runs/${id}/lease`, { token, head }, { token: teams.growth.token })) };
    };
    for (const id of [theirs.id, randomUUID()]) {
      const { json } = await begin({ parent: { run_id: id, root: id } });
      expect(json.error.message).toBe(`There is no run ${id} for this one to be a branch of.`);
    }

    const run = await drive(teams.growth, { thread: false });
    await run.append('MapFannedOut', { node: 'fan', items: [1] });
    await run.append('MapIterationStarted', { node: 'fan', index: 0, child_run: theirs.id });
    await run.append('MapIterationJoined', { node: 'fan', index: 0 });
    const reader = await person('operator', ['growth']);
    expect(await get(`/api/runs/${run.id}/lanes/1`, reader)).toEqual({ lanes: [] });
    expect(JSON.stringify(await get(`/api/graphs/${run.id}/report`, reader))).not.toContain('pay_large');
    for (const view of ['diff?left=1&right=3&other=', 'compare?other='])
      expect((await get(`/api/runs/${run.id}/${view}${theirs.id}`, reader)).error.code).toBe('unknown_run');
  });
});

describe('people', () => {
  test('lists, the inbox, the register and related writes hold a person’s projects, and can be narrowed to one', async () => {
    const input = { order: newOrder(), cents: 100 };
    const runs = [];
    for (const team of Object.values(teams)) runs.push(await park(team, input));
    const [first, billing, growth] = runs.map(({ id }) => id);
    const as = await person('operator', ['billing', 'growth']);
    const among = (ids) => ids.filter((id) => runs.some((run) => run.id === id));
    const inbox = async (query) =>
      (await get(`/api/inbox?${query}`, as)).groups.flatMap(({ items }) => items.map(({ runId }) => runId));

    for (const query of ['', 'state=parked', `q=${input.order}`]) {
      await expect.poll(async () => among(await listed(query)), SOON).toEqual([growth, billing, first]);
      expect(among(await listed(query, as))).toEqual([growth, billing]);
      expect(among(await listed(`${query}&project=billing`, as))).toEqual([billing]);
    }
    expect([among(await inbox('')), among(await inbox('project=growth'))]).toEqual([[billing, growth], [growth]]);
    expect((await caseOf(server, billing, 3).view()).sameSubject).toEqual([]);
    expect([await get('/api/projects'), await get('/api/projects', as)]).toEqual([
      ['billing', 'default', 'growth'],
      ['billing', 'growth'],
    ]);

    expect((await caseOf(server, first, 3).act('owner', { from: null, to: as.id })).status).toBe(400);
    for (const { id } of runs) await caseOf(server, id, 3).confirm(paid(input));
    expect(among((await get('/api/audit/register', as)).items.map(({ runId }) => runId))).toEqual([billing, growth]);
    expect(among((await get('/api/audit/actions', as)).actions.map(({ runId }) => runId))).toEqual([growth, billing]);
  });

  test('a population is of the projects that it was frozen in, for everyone who may open it', async () => {
    const [ours, theirs] = [await person('auditor', ['billing']), await person('auditor', ['growth'])];
    for (const project of ['billing', 'growth']) {
      const { id, input } = await parkIn(project);
      await caseOf(server, id, 3).confirm(paid(input));
    }
    const path = `/api/audit/register?population=${(await post('/api/audit/populations', {}, ours)).json.id}`;
    expect((await get(path, ours)).count).toBe((await get('/api/audit/register', ours)).count);
    expect(await get(path)).toEqual(await get(path, ours));
    expect((await get(path, theirs)).error.code).toBe('not_found');
  });

  test('a limited auditor’s bundle holds her runs, erased ones too, and verifies', async () => {
    const [kept, erased, theirs] = [await parkIn('growth'), await parkIn('growth'), await parkIn('billing')];
    await post(`/v1/runs/${erased.id}/abandon`, { reason: 'Asked' });
    await post(`/api/runs/${erased.id}/erase`, { reason: 'Asked' });
    await post('/api/audit/checkpoints');
    const env = { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: await server.createToken('auditor', 'audit', 'growth') };
    const bundle = join(scratchDir(), 'bundle');
    await runCli(['export', '--out', bundle], env);
    expect(await runCli(['verify', bundle])).toMatchObject({ code: 0, stderr: '' });
    const text = readFileSync(bundle, 'utf8');
    expect([kept, erased, theirs].map(({ id }) => text.includes(id))).toEqual([true, true, false]);
  });

  test('an admin of one project can widen nothing, and reaches nothing that covers them all', async () => {
    const admin = await person('admin', ['billing']);
    const theirToken = (await get('/api/tokens')).find(({ project }) => project === 'growth');
    const attempts = [
      limit(admin, null, admin),
      post('/api/invitations', { email: 'wider@example.com', role: 'admin' }, admin),
      post('/api/reset-links', { email: admin.email }, admin),
      ...['backup', 'audit/verify', 'audit/checkpoints'].map((path) => post(`/api/${path}`, {}, admin)),
      post('/api/import?file=0&project=growth', undefined, admin),
      server.request('GET', '/metrics', admin),
      post('/api/tokens', { name: 'wider', role: 'agent', project: 'growth' }, admin),
      post('/api/alerts/endpoints', { name: 'wider', url: server.url, projects: null }, admin),
      server.request('DELETE', `/api/tokens/${theirToken.id}`, admin),
    ];
    expect((await Promise.all(attempts)).map(({ status }) => status)).toEqual([...Array(8).fill(403), 400, 400, 404]);
    for (const role of ['admin', 'agent']) {
      const { token } = (await post('/api/tokens', { name: 'hers', role }, admin)).json;
      const { runs } = await get('/v1/runs?project=growth', { token });
      expect(runs).toEqual([]);
    }
  });

  test('an admin of one project finds and erases nothing of another’s', async () => {
    const [admin, theirs, ours] = [await person('admin', ['growth']), await parkIn('billing'), await parkIn('growth')];
    for (const { id } of [theirs, ours]) await post(`/v1/runs/${id}/abandon`, {});
    const found = await post('/api/person/find', { identifiers: [theirs.input.order, ours.input.order] }, admin);
    expect([theirs, ours].map(({ id }) => found.text.includes(id))).toEqual([false, true]);
    // As if it had been imported as a branch before any run had its root's id.
    await withStore(server, ({ query }) => query('update runs set root_id = $1 where id = $2', [theirs.id, ours.id]));
    await post('/api/erasure', { before: Date.now() + 1000, reason: 'Asked' }, admin);
    const isErased = async ({ id }) => (await get(`/api/runs/${id}/standing`)).erasedAt !== undefined;
    expect([await isErased(theirs), await isErased(ours)]).toEqual([false, true]);
  });

  test('a new limit binds a person’s session, tokens, links and open feed at once, and the last full admin stays one', async () => {
    const [admin, other, run] = [await person('admin'), await person('admin'), await parkIn('growth')];
    const { token } = (await post('/api/tokens', { name: 'hers', role: 'operator' }, admin)).json;
    const { url } = (await post('/api/invitations', { email: 'spare@example.com', role: 'admin' }, admin)).json;
    const feed = await fetch(`${server.url}/api/live`, { headers: admin.headers });
    const reads = () =>
      Promise.all(
        [admin, { token }].map(async (as) => (await server.request('GET', `/api/runs/${run.id}`, as)).status),
      );
    expect(await reads()).toEqual([200, 200]);

    await limit(admin, ['billing']);
    expect(await reads()).toEqual([404, 404]);
    expect((await get(`/api/sign-in/link?secret=${url.split('/').pop()}`)).error.code).toBe('not_found');
    await expect(feed.text()).rejects.toThrow();
    expect((await limit(other, ['billing'])).json.error.message).toContain('the last admin of every project');
    await limit(admin, null);
    expect(await reads()).toEqual([200, 200]);
  });

  test('an alert endpoint hears only of its projects', async () => {
    const [billing, all] = [await addReceiver(server, { projects: ['billing'] }), await addReceiver(server)];
    const [theirs, ours] = [await parkIn('growth'), await parkIn('billing')];
    await post('/api/audit/checkpoints');
    await expect.poll(() => [all.all.length, billing.all.length], SOON).toEqual([3, 1]);
    expect(billing.about(ours.id)[0].json.data.project).toBe('billing');
    const { endpoints, deliveries } = await get('/api/alerts', await person('admin', ['billing']));
    expect([endpoints.map(({ id }) => id), deliveries.map(({ runId }) => runId)]).toEqual([[billing.id], [ours.id]]);
    expect(all.about(theirs.id)).toHaveLength(1);
  });
});
