import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { RunnableLambda } from '@langchain/core/runnables';
import { expect, it } from 'vitest';
import { Client } from '@/lib/sdk/client';
import { analyzeRun, DrydockCallbackHandler } from '@/lib/sdk/langchain';
import { defineTool } from '@/lib/sdk/workflow';
import { refundDesk } from '@/test/refund-desk/agent';
import { askDesk, SCENE_TOOLS, startRun } from '@/test/run-scenes';
import { invoke } from '@/test/scripted-agent';
import { runCli } from '@/test/server';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';

const server = useServer('postgres', {
  tools: { ...SCENE_TOOLS, 'fetch.toml': `${SCENE_TOOLS['fetch.toml']}console.mask = ["email"]\n` },
});
const { get, run: runWorkflow, children } = harness(server);
const edges = async (id) =>
  (await get(`/api/graphs/${id}/report`)).edges.map(
    ({ consumer, source, grade, evidence }) =>
      `${consumer}>${source} ${grade} ${[...new Set(evidence.map(({ relation }) => relation))]}`,
  );
const sources = async (id, seq) => (await get(`/api/graphs/${id}/sources/${seq}`)).inputs;
const clientOf = (token = server.token) => new Client({ url: server.url, token });

it.each([
  [true, 'ORD-4400', 'observed', { found: 'given', step: { seq: 1 }, within: true }],
  [false, 'ORD-4401', 'declared', { found: 'model', step: { seq: 1 }, blind: true }],
])('traces a pending refund, with prompts %s', async (recordPrompts, orderId, grade, order) => {
  const { run } = await askDesk(server, `pending-${recordPrompts}`, `Please refund ${orderId}.`, { recordPrompts });
  expect((await edges(run)).map((edge) => edge.split(',')[0])).toEqual([
    '1>0 observed requested_by',
    `2>1 ${grade} result_fed_back`,
    '3>2 observed requested_by',
  ]);
  expect(await sources(run, 7)).toMatchObject([
    { path: '$.order_id', source: order },
    { value: '240000', source: { found: 'result', step: { agent: 'lookup_order', seq: 3 }, path: '$.total_cents' } },
  ]);
  const [evidence] = (await get(`/api/graphs/${run}/edges/3/2`)).evidence;
  expect([evidence.output.text, evidence.input.text]).toEqual(
    Array(2).fill(`{"order_id":"${orderId}","amount_cents":240000}`),
  );
});

it('adds no step for the copies of a retried turn', async () => {
  const { messages } = await askDesk(server, 'retried', 'Where is ORD-2630?');
  const again = () => invoke(server, refundDesk(), 'retried', 'Please refund it.', messages);
  const { run } = await again();
  const before = await edges(run);
  await again();
  expect(before).toContain('3>2 observed history');
  expect((await get(`/api/runs/${run}`)).length).toBe(27);
  expect(await edges(run)).toEqual(before);
  expect((await get(`/api/graphs/${run}?seq=24`)).selected.idx).toBe(6);
});

it('follows a growing run, matches round amounts, and draws only a neighbourhood of a long one', async () => {
  const run = await startRun(server, 'long');
  await run.call('fetch', '{}', '{"limit":5000.0,"next":"page_000000"}');
  expect((await get(`/api/graphs/${run.id}`)).state).toBe('no_score:single_decision');
  for (let at = 0; at < 45; at++) await run.call('fetch', `"page_00000${at}"`, `"page_00000${at + 1}"`);
  await run.begin('send', '{"amount":5000,"rush":true,"memo":"new"}');
  const view = await get(`/api/graphs/${run.id}?seq=41`);
  expect(view).toMatchObject({ n: 47, nodes: { length: 20 }, selected: { idx: 20, sources: 20, dependants: 25 } });
  expect(await sources(run.id, 93)).toMatchObject([
    { source: { path: '$.limit' } },
    { untraced: 'common' },
    { untraced: 'unseen' },
  ]);
});

it('reads a workflow with its branches, which cannot see each other', async () => {
  const echo = defineTool({ name: 'echo', effect: 'read', run: ({ give }) => give && `${give}_12345678` });
  const { run: id } = await runWorkflow({
    async run(context) {
      const ticket = await context.tool(echo, { give: 'ticket' });
      const parts = await context.parallel([
        (branch) => branch.tool(echo, { ticket, give: 'left' }),
        (branch) => branch.tool(echo, { guess: 'left_12345678', give: 'right' }),
      ]);
      return context.tool(echo, { left: parts[0] });
    },
  });
  // The branches join in whichever order they finish.
  expect((await edges(id)).sort()).toEqual([
    '1>0 observed value_match',
    '3>1 observed join,value_match',
    '3>2 declared join',
  ]);
  const [left, right] = await children(id);
  expect((await sources(left, 1))[0].source.step).toMatchObject({ run: id, seq: 1 });
  expect((await sources(right, 1))[0].untraced).toBe('unseen');
});

it('links a loop’s tasks by what they pass on and by the channel', async () => {
  const { run: id } = await runWorkflow({
    start: 'plan',
    tasks: {
      plan: { run: (task) => task.channel.set('goal', 3), next: ['work'] },
      work: { run: (task, data) => (data ? task.goto('check') : task.nextIteration({ round: 2 })) },
      check: { run: (task) => task.channel.get('goal') },
    },
  });
  expect(await edges(id)).toEqual([
    '1>0 declared handoff',
    '2>1 observed handoff',
    '3>2 declared handoff',
    '3>0 observed channel',
  ]);
  expect((await get(`/api/graphs/${id}/edges/3/0`)).evidence[0].output.text).toBe('3');
});

it('keeps a masked value out of every answer, and out of the cache after a reveal', async () => {
  const run = await startRun(server, 'masked');
  await run.call('fetch', '{}', '{"email":"kim@example.com"}');
  await run.begin('send', '{"to":"kim@example.com"}');
  const operator = await server.createUser('operator');
  await server.request('POST', `/api/runs/${run.id}/reveal`, { ...operator, body: { reason: 'checking the payee' } });
  expect((await server.request('GET', `/api/graphs/${run.id}/edges/1/0`, operator)).text).toContain('kim@example.com');
  expect(await edges(run.id)).toEqual([]);
  expect(await sources(run.id, 3)).toEqual([{ path: '$.to', value: '[masked]', untraced: 'hidden' }]);
});

const chain = RunnableLambda.from(() => ({ email: 'lee@example.com' })).pipe(() => 'sent');

it('masks what a captured chain returned', async () => {
  const handler = new DrydockCallbackHandler({ client: clientOf() });
  await chain.invoke(1, { callbacks: [handler] });
  const { run } = await handler.flush();
  const { evidence } = await get(`/api/graphs/${run}/edges/2/1`);
  expect(evidence).toMatchObject([
    { output: { text: '{"email":"[masked]"}' }, input: { text: '{"email":"[masked]"}' } },
  ]);
});

it('lets a chain finish when the server refuses its capture', async () => {
  const handler = new DrydockCallbackHandler({ client: clientOf('not-a-token') });
  expect(await chain.invoke(1, { callbacks: [handler] })).toBe('sent');
  expect((await handler.flush()).problem).toMatch(/token|sign in/i);
  expect(analyzeRun(handler).n).toBe(3);
});

it('prints the same report from the example and from its recorded run', async () => {
  const env = { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token };
  const example = (given) =>
    execFileSync(process.execPath, ['dist/example-payment-chain.js'], { env: given, encoding: 'utf8' });
  const id = /runs\/(.*)\/graph/.exec(example(env))[1];
  const { stdout } = await runCli(['analyze', id], env);
  expect(example({})).toContain(stdout);
  expect(stdout).toContain('approve_payment -> fetch_budget (observed, callback_output_to_input)');
  expect(stdout).toContain('Keystone: step 1 (fetch_budget)');
  expect(JSON.parse((await runCli(['analyze', id, '--json'], env)).stdout).runScore).toBe(2 / 3);
});

it('names what is wrong with a request', async () => {
  const { id } = await startRun(server, 'empty');
  const message = async (path) => (await get(`/api/graphs/${path}`)).error.message;
  expect(await message(randomUUID())).toContain('There is no run');
  expect(await message(`${id}/sources/0`)).toContain('no tool call at seq 0');
  expect(await message(`${id}/edges/1/0`)).toContain('no edge');
  expect(await message(`${id}?seq=x`)).toContain('seq');
});
