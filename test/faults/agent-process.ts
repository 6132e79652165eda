/** One process on the real SDK: a LangChain agent, a starter of workflows, or a worker. All that it knows dies with it. */
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { currentToolCall, drydockError } from '@/lib/sdk';
import { createApp, defineTool, defineWorkflow, startWorker } from '@/lib/sdk/workflow';

const [kind, shopUrl] = process.argv.slice(2);
const AT_ONCE = 3;
const order = z.object({ order: z.string(), cents: z.number() });
const TOOLS = ['pay', 'pay_cash', 'pay_large'];

const shop = async (route, body) =>
  (await fetch(`${shopUrl}/${route}`, { method: 'POST', body: JSON.stringify(body) })).json();

async function pay(input) {
  const { run, seq, tool, key } = currentToolCall();
  // A kill in this pause leaves a write that is open, and did not happen.
  await sleep(Math.random() * 60);
  return { ...input, receipt: await shop('pay', { ...input, run, seq, tool, key }), status: 'succeeded' };
}

const payout = defineWorkflow({
  name: 'payout',
  input: z.array(order.extend({ tools: z.array(z.string()) })),
  async run(context, [first, second]) {
    await context.llm(`Is ${first.order} in order?`);
    for (const tool of first.tools) await context.tool(tool, first);
    await context.sleep(50);
    return context.parallel(second.tools.map((tool) => (branch) => branch.tool(tool, second)));
  },
});
const app = createApp({
  tools: TOOLS.map((name) => defineTool({ name, input: order, run: pay })),
  workflows: [payout],
  model: () => sleep(40, 'Yes.'),
});

/** Once a workflow has stopped for the first time, only a worker continues it. */
async function startWorkflow({ id, orders }) {
  const { status, error } = await app.run(payout, orders, { id });
  if (error) throw error;
  return { handedOver: true, done: status === 'completed' };
}

async function takeTurn({ id, orders, turn, history }) {
  const { createAgent, tool } = await import('langchain');
  const { drydockMiddleware } = await import('@/lib/sdk/langchain');
  const { Scripted } = await import('@/lib/sdk/langchain/chat.fixture');
  const { tools, ...args } = orders[turn];
  const agent = createAgent({
    model: new Scripted({ args, modelCalls: 0 }),
    tools: [
      tool(() => sleep(40, '100'), { name: 'balance', schema: order }),
      ...TOOLS.map((name) => tool(pay, { name, schema: order })),
    ],
    middleware: [drydockMiddleware()],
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
