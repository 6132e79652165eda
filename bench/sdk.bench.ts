/** What the SDK adds to a step, to a turn and to a call, early and late in a log. It prints figures and judges none. */
import { randomUUID } from 'node:crypto';
import { test } from '@playwright/test';
import { Client, guard, Recorder } from '@/lib/sdk';
import { Chat } from '@/lib/sdk/langchain/chat.fixture';
import { FRAMEWORKS } from '@/test/adapters/frameworks';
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

/** A chat of one payment a turn. Each turn builds its agent afresh, as a request handler does. */
for (const [framework, agentOf] of Object.entries(FRAMEWORKS)) {
  test(`a long chat on ${framework}`, async () => {
    const server = await startServer('embedded', { tools: PAYMENT_TOOLS });
    const history = [];
    const desk = {
      thread: randomUUID(),
      options: { client: new Client({ url: server.url, token: server.token }), tools: { send: 'write' } },
      instructions: () => 'Help.',
      argsFor: () => ({ order: randomUUID(), cents: 100, memo: '' }),
      tools: { send: () => 'sent' },
    };
    const turns = [];
    while (turns.length < 200) {
      history.push({ role: 'user', content: 'send' });
      turns.push(
        await timed(async () => history.push({ role: 'assistant', content: await agentOf(desk).ask(history) })),
      );
    }
    const around = (turn) => rounded(median(turns.slice(turn - 10, turn)));
    console.table({ [framework]: { 'turn 20, ms': around(20), 'turn 200, ms': around(200) } });
    await server.kill();
  });
}

test('guarded calls', async () => {
  const server = await startServer('embedded');
  const client = new Client({ url: server.url, token: server.token });
  const send = guard({ name: 'send', client, run: () => 'sent' });
  const calls = [];
  while (calls.length < 5000) calls.push(await timed(() => send({ order: randomUUID() })));
  const around = (call) => rounded(median(calls.slice(call - 100, call)));
  console.table({ guard: { 'call 500, ms': around(500), 'call 5,000, ms': around(5000) } });
  await server.kill();
});
