/** What the SDK adds to a step, and how long a long run takes to resume. It prints figures and judges none. */
import { randomUUID } from 'node:crypto';
import { test } from '@playwright/test';
import { Client, Recorder } from '@/lib/sdk';
import { Chat } from '@/lib/sdk/langchain/chat.fixture';
import { PAYMENT_TOOLS } from '@/test/payments';
import { startServer } from '@/test/server';
import { ENGINES } from '@/test/store';
import { median, medianTime, rounded, timed } from './measure';

/** Ten tool calls and eleven model calls. */
const QUESTION = Array(5).fill('balance pay').join(' ');
const STEPS = 21;

async function longJob(client, id) {
  const run = await Recorder.open(client, id, { head: { agent_def_hash: 'bench', input: null } });
  for (let step = 0; run.tape.cursor < 10_000; step++) {
    await run.now();
    await run.model({ hash: `request ${step}` }, async () => ({
      value: { content: [{ type: 'text', text: 'word '.repeat(60) }] },
    }));
    await run.tool({ name: 'balance', input: { step } }, async () => ({ value: { rows: [step, 'paid', 4200] } }));
  }
  await run.release();
}

for (const engine of ENGINES) {
  test(`the SDK on ${engine}`, async () => {
    const server = await startServer(engine, { tools: PAYMENT_TOOLS });
    const invoke = (agentOptions) => {
      const chat = new Chat(server, { agentOptions });
      const agent = chat.agent();
      return timed(() => agent.invoke(chat.input(QUESTION), { ...chat.config, recursionLimit: 100 }));
    };
    const added = [];
    for (let round = 0; round < 150; round++)
      added.push(((await invoke({})) - (await invoke({ middleware: [] }))) / STEPS);

    const [client, id] = [new Client({ url: server.url, token: server.token }), randomUUID()];
    await longJob(client, id);
    console.table({
      [engine]: {
        'middleware adds to a step, ms': rounded(median(added.slice(50))),
        'resuming 10,000 events, ms': rounded(await medianTime(5, () => longJob(client, id))),
      },
    });
    await server.kill();
  });
}
