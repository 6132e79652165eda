/**
 * One of every kind of run, on one server, for the rules that must hold wherever two features meet. Each is recorded by
 * the SDK, or over `/v1` as the stock client would, and changed only through the routes that a person uses.
 */
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { z } from 'zod';
import { serveModel } from '@/examples/expenses/scripted-model';
import type { Cause } from '@/lib/domain/driving/causes';
import { runAgent } from '@/lib/sdk/agent';
import { Client } from '@/lib/sdk/client';
import { defineTool, defineWorkflow } from '@/lib/sdk/workflow';
import { caseOf, drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { askDesk, divergedRetry, divergedRun, SCENE_TOOLS } from '@/test/run-scenes';
import { salvorLog, writeSalvorStore } from '@/test/salvor-store';
import { runCli, type TestServer } from '@/test/server';
import { scratchDir } from '@/test/store';
import { harness } from '@/test/workflows';
import { Desk, TOOLS, timeOut } from '@/test/writes/desk';

/** Recorded under a masked name, and repeated in prompts, answers and other runs of the family. */
export const MASKED_VALUE = 'quillon@example.com';
/** Recorded only by runs that were then erased. */
export const ERASED_VALUE = 'zanzibar';

const LETTER = `name = "letter"
effect = "write"
trust_completion = true
on_repeat = "allow"
input_schema = {}
output_schema = {}
console = { summary = "Letter to {email}", link = "https://post.example/{email}", mask = ["email"] }`;

export const ZOO = { tools: { ...PAYMENT_TOOLS, ...SCENE_TOOLS, ...TOOLS, 'letter.toml': LETTER } };

export interface Specimen {
  id: string;
  cause: Cause;
  /** A word in its log that search should find it by. An erased run has none. */
  word?: string;
  /** The inbox's groups that it belongs in. */
  inbox?: string[];
  /** Its log holds `MASKED_VALUE`. */
  masked?: true;
  /** It is a branch or a child of a workflow. */
  child?: true;
}

type Specimens = Record<string, Specimen>;

export const drydock = (server: TestServer, ...args: string[]) =>
  runCli(args, { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });

async function succeeds(request: ReturnType<TestServer['request']>) {
  const { status, text, json } = await request;
  expect(status, text).toBeLessThan(300);
  return json;
}

const erase = (server, id) => succeeds(server.request('POST', `/api/runs/${id}/erase`, { body: { reason: 'Asked' } }));

async function threads(server: TestServer): Promise<Specimens> {
  const first = await askDesk(server, 'turns', 'Please refund ORD-1042.');
  await askDesk(server, 'turns', 'Please refund ORD-1042, marmalade.');
  const steps = (await harness(server).get(`/api/runs/${first.run}/steps`)).steps;
  const write = steps.find(({ call }) => call === 'write');
  await succeeds(caseOf(server, first.run, write.seq).act('notes', { kind: 'correction', text: 'It was re_2.' }));

  const [original, copy] = [await drive(server, { thread: false }), await drive(server, { thread: false })];
  const once = { order: 'ORD-6000', cents: 100 };
  for (const run of [original, copy]) {
    const { json } = await run.intent('tool', { tool: 'pay', input: once, drydock: { key: 'one-for-all-runs' } });
    if (!json.settled) await run.complete(paid(once));
    await succeeds(run.append('RunCompleted', { output: 'Paid.' }));
  }

  const parked = await park(server, { order: 'ORD-7000', cents: 240_000 });
  const resolved = await park(server, { order: 'ORD-7001', cents: 100 });
  await succeeds(caseOf(server, resolved.id, 3).confirm(paid(resolved.input)));
  const proposed = await park(server, { order: 'ORD-7002', cents: 900_000 });
  await succeeds(caseOf(server, proposed.id, 3, await server.createUser('operator')).confirm(paid(proposed.input)));
  const abandoned = await park(server, { order: 'ORD-7003', cents: 100 });
  await succeeds(server.request('POST', `/v1/runs/${abandoned.id}/abandon`));
  const stalled = await park(server, { order: 'ORD-7004', cents: 100 }, 'pay');
  const erased = await park(server, { order: `ORD-${ERASED_VALUE}`, cents: 100 });
  await succeeds(server.request('POST', `/v1/runs/${erased.id}/abandon`));
  await erase(server, erased.id);

  const masked = await drive(server, { name: 'letters' });
  await masked.model('first');
  await masked.call('letter', { email: MASKED_VALUE, about: 'damson' }, { sent: `to ${MASKED_VALUE}` });
  await masked.model('second', `I wrote to ${MASKED_VALUE}.`);
  await masked.release();
  const laterTurn = (await drive(server, { id: masked.id })).fork();
  await laterTurn.model('third');
  await laterTurn.begin('post', { text: `A copy for ${MASKED_VALUE}` });
  await laterTurn.release();

  return {
    'thread with later turns and a correction': { id: first.run, cause: 'at_rest', word: 'marmalade' },
    'keyed write': { id: original.id, cause: 'closed', word: 'ORD-6000' },
    'copy of another run’s write': { id: copy.id, cause: 'closed', word: 'ORD-6000' },
    'diverged thread': { id: await divergedRun(server, 'diverged'), cause: 'at_rest', word: 'ORD-2630' },
    'diverged retry of a later turn': {
      id: (await divergedRetry(server, 'halved')).run,
      cause: 'at_rest',
      word: 'Mug',
    },
    'parked write': { id: parked.id, cause: 'untrusted_write', word: 'ORD-7000', inbox: ['parked'] },
    // It enters the inbox only if its application does not come back for it.
    'resolved write': { id: resolved.id, cause: 'resolved', word: 'ORD-7001' },
    'proposed write': { id: proposed.id, cause: 'untrusted_write', word: 'ORD-7002', inbox: ['approval'] },
    'abandoned write': { id: abandoned.id, cause: 'closed', word: 'ORD-7003', inbox: ['review'] },
    'stalled write': { id: stalled.id, cause: 'open_call', word: 'ORD-7004', inbox: ['stalled'] },
    'erased thread': { id: erased.id, cause: 'closed', inbox: ['review'] },
    'masked thread': { id: masked.id, cause: 'untrusted_write', word: 'damson', inbox: ['parked'], masked: true },
  };
}

async function langChain(server: TestServer): Promise<Specimens> {
  const [first, held, unknown] = [{}, { rewords: true }, { after: timeOut }].map((how) => new Desk(server, how));
  await first.ask('refund ORD-8000');
  await held.ask('refund ORD-8000');
  await unknown.ask('refund ORD-8001');
  const keyed = new Desk(server);
  for (const desk of [first, keyed]) await desk.ask('keyed ORD-8002');
  return {
    'held write that is safe to resend': { id: keyed.id, cause: 'held', word: 'ORD-8002', inbox: ['held'] },
    'paid write': { id: first.id, cause: 'at_rest', word: 'ORD-8000' },
    'held write': { id: held.id, cause: 'held', word: 'ORD-8000', inbox: ['held'] },
    'unknown write': { id: unknown.id, cause: 'unsafe_to_retry', word: 'ORD-8001', inbox: ['parked'] },
  };
}

async function agentFiles(server: TestServer): Promise<Specimens> {
  const model = await serveModel(0, (messages) => [
    messages.length === 1
      ? { type: 'tool_use', id: 'toolu_1', name: JSON.parse(messages[0].content).tool, input: {} }
      : { type: 'text', text: 'Done.' },
  ]);
  async function run(input, budgets = '') {
    const dir = scratchDir();
    const agent = join(dir, 'agent.toml');
    const tools = `command = "${process.execPath}"\nargs = ["test/agents/tools-server.mjs"]\nenv = { CALLS = "${dir}/calls" }`;
    writeFileSync(agent, `model = "m"\n[llm]\nbase_url = "${model.url}"\n${budgets}\n[[mcp_servers]]\n${tools}`);
    return (await runAgent({ agent, input, client: new Client(server) })).run;
  }
  const [finished, asleep, spent] = await Promise.all([
    run({ tool: 'flaky_read', about: 'medlar' }),
    run({ tool: 'nap', about: 'loquat' }),
    run({ tool: 'invented', about: 'sloe' }, '[budgets]\nsteps = 1'),
  ]).finally(() => model.close());
  return {
    'agent file': { id: finished, cause: 'closed', word: 'medlar' },
    'sleeping agent': { id: asleep, cause: 'sleep_or_signal', word: 'loquat' },
    'agent over its budget': { id: spent, cause: 'over_budget', word: 'sloe', inbox: ['waiting'] },
  };
}

async function workflows(server: TestServer): Promise<Specimens> {
  const { appOf, children, log, run } = harness(server);
  const wire = defineTool({ name: 'wire', onRepeat: 'allow', run: ({ to }) => ({ id: `paid ${to}` }) });
  const letter = defineTool({ name: 'letter', run: () => 'sent' });
  const notice = defineWorkflow({
    name: 'notice',
    async run(context, { email }) {
      await context.tool(letter, { email, about: 'greengage' });
      return `Wrote to ${email}`;
    },
  });
  const payroll = defineWorkflow({
    name: 'payroll',
    async run(context, { to, email }) {
      context.phase('Wages');
      await context.parallel(to.map((each) => (branch) => branch.tool(wire, { to: each })));
      const told = await context.workflow(notice, { email });
      return context.tool(wire, { to: 'taxman', told, at: await context.now(), draw: await context.random() });
    },
  });
  const app = appOf({ tools: [wire, letter], workflows: [payroll, notice] });

  const { run: root } = await app.run(payroll, { to: ['north', 'south'], email: MASKED_VALUE });
  const [north, south, child] = await children(root);
  const lastWrite = (await log(root)).findLastIndex(({ kind }) => kind === 'ToolCallRequested');
  const body = { requestId: randomUUID(), result: '{"id":"bullace"}' };
  const fork = await succeeds(server.request('POST', `/api/runs/${root}/cases/${lastWrite}/fork`, { body }));

  const { run: erased } = await app.run(payroll, { to: [ERASED_VALUE], email: `${ERASED_VALUE}@example.com` });
  const [erasedBranch, erasedChild] = await children(erased);
  await erase(server, erased);

  let passes = 0;
  const draft = () => {
    if (passes++ === 0) throw new Error('The rowan was out');
    return 'drafted';
  };
  const loop = await run({ name: 'drafts', start: 'draft', tasks: { draft: { retries: 1, run: draft } } });
  const asking = await run({ name: 'asking', run: (context) => context.ask('Ship the bilberry?', z.boolean()) });
  const failed = await run({ name: 'failing', run: () => Promise.reject(new Error('No cloudberry')) });

  return {
    workflow: { id: root, cause: 'closed', word: 'taxman', masked: true },
    'first branch': { id: north, cause: 'closed', word: 'north', child: true },
    'second branch': { id: south, cause: 'closed', word: 'south', child: true },
    'child workflow': { id: child, cause: 'closed', word: 'greengage', child: true, masked: true },
    fork: { id: fork.run, cause: 'resolved', word: 'bullace', masked: true },
    'erased workflow': { id: erased, cause: 'closed' },
    'erased branch': { id: erasedBranch, cause: 'closed', child: true },
    'erased child': { id: erasedChild, cause: 'closed', child: true },
    'loop with a failed pass': { id: loop.run, cause: 'closed', word: 'rowan' },
    'asking workflow': { id: asking.run, cause: 'suspended', word: 'bilberry', inbox: ['waiting'] },
    'failed workflow': { id: failed.run, cause: 'closed', word: 'cloudberry' },
  };
}

async function imports(server: TestServer): Promise<Specimens> {
  const input = { order: 'ORD-9000', cents: 4200 };
  const answered = salvorLog('imported')
    .model('first')
    .write('pay', input, paid(input))
    .write('letter', { email: MASKED_VALUE }, { sent: true })
    .add('FromALaterRelease', { to: MASKED_VALUE })
    .model('second', 'Refunded.');
  const open = salvorLog('imported-open').model('first').write('pay_large', { order: 'ORD-9001', cents: 5 });
  const file = writeSalvorStore(join(scratchDir(), 'salvor.db'), [answered, open]);
  expect(await drydock(server, 'import', file)).toMatchObject({ code: 0 });
  return {
    'imported thread': { id: answered.id, cause: 'at_rest', word: 'ORD-9000', masked: true },
    'imported open write': { id: open.id, cause: 'untrusted_write', word: 'ORD-9001', inbox: ['parked'] },
  };
}

/** For a server that was started with `ZOO`. Gives every run in its store, by name. */
export async function buildZoo(server: TestServer): Promise<Specimens> {
  const families = [threads, langChain, agentFiles, workflows, imports];
  return Object.assign({}, ...(await Promise.all(families.map((build) => build(server)))));
}
