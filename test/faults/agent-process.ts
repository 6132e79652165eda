/** One process on the real SDK: a LangChain agent, a starter of workflows, or a worker. All that it knows dies with it. */
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { currentToolCall, Declined, drydockError } from '@/lib/sdk';
import { createApp, defineTool, defineWorkflow, startWorker } from '@/lib/sdk/workflow';
import { PAYING_TOOLS } from './tools';

/** The release `sorted` differs from `first` only in the order of a fan-out's list. */
const [kind, shopUrl, release] = process.argv.slice(2);
const AT_ONCE = 3;
const PROVIDER_TIMEOUT_MS = 1500;
const order = z.object({ order: z.string(), request: z.string(), cents: z.number() });
const payment = order.extend({ memo: z.string() });

const post = (route, body, signal?) =>
  fetch(`${shopUrl}/${route}`, { method: 'POST', body: JSON.stringify(body), signal });
const shop = async (route, body) => (await post(route, body)).json();

/** Free text as a model writes it: never the same twice. */
const reworded = () => `Refund, as agreed (${Math.random().toString(36).slice(2)})`;

async function pay(input) {
  const { run, seq, tool, key } = currentToolCall();
  // A kill in this pause leaves a write that is open, and did not happen.
  await sleep(Math.random() * 60);
  const response = await post('pay', { ...input, run, seq, tool, key }, AbortSignal.timeout(PROVIDER_TIMEOUT_MS));
  const receipt = await response.json();
  // One tool leaves it to its declaration's pattern to tell a refusal from any other error.
  if (response.status === 402) throw tool === 'pay_cash' ? new Error('card_declined') : new Declined('card_declined');
  if (!response.ok) throw new Error(`The provider answered ${response.status}.`);
  return { ...input, receipt, status: 'succeeded' };
}

const payout = defineWorkflow({
  name: 'payout',
  input: z.array(order.extend({ tools: z.array(z.string()) })),
  maxConcurrency: 2,
  async run(context, [first, second]) {
    const memo = await context.llm(`It is ${(await context.now()).toISOString()}. Write a memo for ${first.order}.`);
    // It goes on after any failure, so a payment that is wrongly called failed is skipped, for the checker to find.
    for (const tool of first.tools) await context.tool(tool, { ...first, memo }).catch(() => {});
    await context.sleep(50);
    const tools = release === 'sorted' ? second.tools.toSorted() : second.tools;
    const branches = tools.map((tool) => (branch) => branch.tool(tool, { ...second, memo }));
    await context.parallel(branches, { returnExceptions: true });
  },
});
const app = createApp({
  tools: PAYING_TOOLS.map((name) => defineTool({ name, input: payment, run: pay })),
  workflows: [payout],
  model: () => sleep(40, reworded()),
});

/** Once a workflow has stopped for the first time, only a worker continues it. */
async function startWorkflow({ id, orders }) {
  const { status, error } = await app.run(payout, orders, { id });
  if (error) throw error;
  return { handedOver: true, done: status === 'completed' };
}

async function takeTurn({ id, orders, turn, history }) {
  const { createAgent, createMiddleware, tool, ToolMessage } = await import('langchain');
  const { drydockMiddleware } = await import('@/lib/sdk/langchain');
  const { Scripted } = await import('@/lib/sdk/langchain/chat.fixture');
  const { tools, ...args } = orders[turn];
  // The model is told of a tool that failed, and goes on. Drydock's other errors end the invoke.
  const tellModel = createMiddleware({
    name: 'TellModel',
    async wrapToolCall(request, handler) {
      try {
        return await handler(request);
      } catch (error) {
        if ((drydockError(error)?.code ?? 'tool_failed') !== 'tool_failed') throw error;
        return new ToolMessage({ tool_call_id: request.toolCall.id, status: 'error', content: error.message });
      }
    },
  });
  const agent = createAgent({
    model: new Scripted({
      modelCalls: 0,
      get args() {
        return { ...args, memo: reworded() };
      },
    }),
    systemPrompt: `It is ${new Date().toISOString()}.`,
    tools: [
      tool(() => sleep(40, '100'), { name: 'balance', schema: order }),
      ...PAYING_TOOLS.map((name) => tool(pay, { name, schema: payment })),
    ],
    middleware: [tellModel, drydockMiddleware()],
  });
  const asked = [...history, { role: 'user', content: `balance ${tools.join(' ')} for-${args.order}` }];
  const { messages } = await agent.invoke({ messages: asked }, { configurable: { thread_id: id } });
  const answer = { role: 'assistant', content: messages.at(-1).text };
  return { turn: turn + 1, history: [...asked, answer], done: turn + 1 === orders.length };
}

/** The harness reads these lines, and judges which errors a fault may cause. */
const report = (error) => void console.log(`${drydockError(error)?.code ?? 'thrown'} ${error.message.split('\n')[0]}`);

async function consume() {
  for (;;) {
    const job = await shop('job', { kind, pid: process.pid });
    if (!job) await sleep(100);
    else
      await shop('outcome', {
        id: job.id,
        ...(await (kind === 'thread' ? takeTurn : startWorkflow)(job).catch(report)),
      });
  }
}

process.stdin.on('end', () => process.exit()).resume();
if (kind === 'worker') await startWorker(app, { onError: report });
else await Promise.all(Array.from({ length: AT_ONCE }, consume));
