/** A store with some of everything in it, all put there through the server, and the proof that a copy of it still works. */
import { randomUUID } from 'node:crypto';
import { expect, vi } from 'vitest';
import { z } from 'zod';
import { Client, Recorder } from '@/lib/sdk';
import { defineTool, defineWorkflow } from '@/lib/sdk/workflow';
import { caseOf, drive, inboxOf, PAYMENT_TOOLS, paid, park } from './payments';
import { addReceiver } from './receiver';
import { PASSWORD, sessionOf, type TestServer } from './server';
import { harness } from './workflows';

export const SOON = { timeout: 30_000, interval: 50 };

/** What a careless copy would change. */
const AWKWARD = String.raw`{"z":12345678901234567890123,"a":1.10,"nul":"\u0000","text":"é🚢\t\n\\N \"q\" \u2028"}`;

/** A workflow that fans out and then pays. `sent` gets each payment that it makes. */
function payroll(server, sent: string[] = []) {
  const run = ({ to }) => ({ id: `p_${sent.push(to)}` });
  const pay = defineTool({
    name: 'wire',
    input: z.object({ to: z.string() }),
    output: z.object({ id: z.string() }),
    run,
  });
  const workflow = defineWorkflow({
    name: 'payroll',
    async run(context) {
      await context.parallel(['north', 'south'].map((to) => (branch) => branch.tool(pay, { to })));
      return context.tool(pay, { to: 'tax' });
    },
  });
  return harness(server)
    .appOf({ tools: [pay], workflows: [workflow] })
    .run(workflow, undefined, { id: 'january' });
}

/** Its second prompt is stored without the message that it shares with the first. */
async function chat({ url, token }) {
  const run = await Recorder.open(new Client({ url, token }), 'chat', { head: {}, recordPrompts: true });
  const messages = [];
  for (const content of ['Where is my order? '.repeat(40), 'And the other one?']) {
    messages.push({ role: 'user', content });
    await run.model({ hash: content, body: () => ({ messages }) }, async () => ({ value: 'On its way.' }));
  }
  await run.finish();
  return run.id;
}

const logOf = async (server, id) => (await server.request('GET', `/v1/client-runs/${id}/log`)).text;
const search = async (server, words) =>
  (await server.request('GET', `/api/runs?q=${words}`)).json.runs.map(({ id }) => id);

export const LIVED_IN = { tools: PAYMENT_TOOLS };

/** For a server that was started with `LIVED_IN`. Returns, as plain data, what `expectStillWorks` needs. */
export async function liveIn(server: TestServer) {
  async function post(path, body?) {
    const { status, text, json } = await server.request('POST', path, { body });
    expect(status, text).toBeLessThan(300);
    return json;
  }
  const hook = await addReceiver(server);
  const operator = await server.createUser('operator');
  await server.createUser('admin');
  await post('/api/invitations', { email: 'invited@example.com', role: 'auditor' });
  await server.request('POST', '/api/sign-in', {
    body: { email: 'nobody@example.com', password: 'wrong' },
    token: null,
  });
  const [agent, auditor] = [await server.createToken('agent'), await server.createToken('auditor')];
  const revoked = await post('/api/tokens', { role: 'agent', name: 'revoked' });
  await server.request('DELETE', `/api/tokens/${revoked.id}`);

  const parked = await park(server);
  await caseOf(server, parked.id, 3, operator).act('notes', { text: 'Asked the bank.\n\t"Twice" \\N' });
  await caseOf(server, parked.id, 3, operator).act('owner', { from: null, to: operator.id });
  const resolved = await park(server, { order: 'ORD-7001', cents: 100 });
  await caseOf(server, resolved.id, 3, operator).confirm(paid(resolved.input));
  const proposed = await park(server, { order: 'ORD-7002', cents: 900_000 });
  await caseOf(server, proposed.id, 3, operator).confirm(paid(proposed.input));
  const erased = await park(server, { order: 'ORD-7003', cents: 100 });
  await post(`/v1/runs/${erased.id}/abandon`);
  await post(`/api/runs/${erased.id}/erase`, { reason: 'On request' });

  const branched = await drive(server, { name: 'two-turns' });
  await branched.model('first');
  await branched.post('client-tool-intent', `{"seq":3,"tool":"balance","input":${AWKWARD}}`);
  await branched.post('client-tool-completion', `{"seq":3,"output":${AWKWARD}}`);
  await branched.release();
  const second = (await drive(server, { id: branched.id })).fork();
  await second.model('second', 'The marmalade is on its way.');
  await second.release();

  const kept = await drive(server, { name: 'kept' });
  await kept.model('first');
  await kept.intent('tool', { tool: 'post', input: {}, given: '{"json":"what the invoke was given"}' });
  await kept.release();
  const late = await drive(server, { thread: false });
  const once = { order: 'ORD-7004', cents: 100 };
  await late.intent('tool', { tool: 'pay', input: once, drydock: { key: 'one-for-all-runs' } });
  await caseOf(server, late.id, 1).confirm(paid(once), { takeOver: true });
  await late.complete(paid(once, 're_other'));

  const { run: workflow } = await payroll(server);
  const steps = await harness(server).log(workflow);
  const forkAt = `/api/runs/${workflow}/cases/${steps.findIndex(({ kind }) => kind === 'ToolCallRequested')}/fork`;
  const { run: fork } = await post(forkAt, { requestId: randomUUID(), result: '{"id":"p_given"}' });
  const { id: batch } = await post('/api/batches');
  await post('/api/statements?tool=pay_large', 'id,amount,currency,time\nre_1,1,USD,2020-01-01\nre_0,2,USD,2020-01-01');
  await post('/api/pause', { tool: 'refund' });
  await post('/api/audit/populations', {});
  await post('/api/audit/checkpoints');
  await vi.waitFor(async () => expect(await search(server, 'marmalade')).toEqual([branched.id]), SOON);
  await vi.waitFor(() => expect(hook.typesAbout(parked.id)).toHaveLength(1), SOON);

  const runs = {
    parked: parked.id,
    resolved: resolved.id,
    proposed: proposed.id,
    branched: branched.id,
    workflow,
    fork,
    chat: await chat(server),
  };
  const logs = await Promise.all(Object.values(runs).map(async (id) => [id, await logOf(server, id)]));
  const { keyFingerprint } = (await server.request('GET', '/api/audit/integrity')).json;
  const tokens = { agent, auditor, revoked: revoked.token };
  return { runs, batch, logs: Object.fromEntries(logs), email: operator.email, tokens, keyFingerprint };
}

export async function verification(server: TestServer) {
  return JSON.parse((await server.request('POST', '/api/audit/verify')).text.trim().split('\n').at(-1)).result;
}

export async function expectStillWorks(server: TestServer, { runs, logs, email, tokens, keyFingerprint }) {
  for (const [id, log] of Object.entries(logs)) expect(await logOf(server, id)).toBe(log);
  expect(await verification(server)).toMatchObject({ verdict: 'intact', erased: 1, checkpoints: [expect.any(Number)] });
  expect((await server.request('GET', '/api/audit/integrity')).json.keyFingerprint).toBe(keyFingerprint);
  await expect.poll(() => search(server, 'marmalade'), SOON).toEqual([runs.branched]);
  expect((await server.request('GET', `/api/runs/${runs.branched}`)).json).toMatchObject({ attempts: 2, branches: 1 });
  expect((await server.request('GET', '/v1/runs', { token: tokens.revoked })).status).toBe(401);
  expect(await inboxOf(server, runs.proposed)).toEqual(['approval:3']);

  const sent = [];
  expect([await payroll(server, sent), sent]).toMatchObject([{ status: 'completed', run: runs.workflow }, []]);

  const operator = sessionOf(
    await server.request('POST', '/api/sign-in', { body: { email, password: PASSWORD }, token: null }),
  );
  const parked = caseOf(server, runs.parked, 3, operator);
  expect(await parked.view()).toMatchObject({
    open: true,
    notes: [{ kind: 'note' }],
    owner: { name: 'Test operator' },
  });
  const input = { order: 'ORD-4400', cents: 240000 };
  expect((await parked.confirm(paid(input, 're_after'))).status).toBe(200);
  const again = await drive(server, { id: runs.parked, token: tokens.agent });
  await again.model('first');
  expect((await again.begin('pay_large', input)).json.settled).toBe(true);
  await again.release();

  expect((await server.request('POST', '/api/audit/checkpoints')).status).toBe(201);
  expect((await verification(server)).verdict).toBe('intact');
}
