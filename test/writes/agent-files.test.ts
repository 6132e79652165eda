/** The write contract for an agent file, on a real MCP server. */
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runAgent } from '@/lib/sdk/agent';
import { Client } from '@/lib/sdk/client';
import { inboxOf } from '@/test/payments';
import { scratchDir } from '@/test/store';
import { useServer } from '@/test/use-server';
import { newOrder, TOOLS } from './desk';

const server = useServer('postgres', { tools: TOOLS });

/** The run's input lists the model's replies, one a turn: a tool, its input, and why the reply stopped. */
const model = createServer(async (request, response) => {
  const { messages } = await json(request);
  const [name, input, stop_reason = 'tool_use'] = JSON.parse(messages[0].content)[(messages.length - 1) / 2] ?? [];
  const block = name
    ? { type: 'tool_use', id: `toolu_${messages.length}`, name, input }
    : { type: 'text', text: 'Done.' };
  const reply = { role: 'assistant', content: [block], stop_reason, usage: { input_tokens: 1, output_tokens: 1 } };
  response.setHeader('content-type', 'application/json').end(JSON.stringify(reply));
});
beforeAll(() => new Promise((resolve) => model.listen(0, '127.0.0.1', resolve)));
afterAll(() => model.close());

function claimsAgent() {
  const dir = scratchDir();
  const [agent, paid] = [join(dir, 'agent.toml'), join(dir, 'paid')];
  writeFileSync(paid, '');
  writeFileSync(
    agent,
    `model = "m"\n[llm]\nbase_url = "http://127.0.0.1:${model.address().port}"
     [[mcp_servers]]\ncommand = "${process.execPath}"\nargs = ["test/writes/payments-server.mjs"]\nenv = { PAID = "${paid}" }
     idempotency_keys = { claim = "order", keyed = "order" }`,
  );
  const client = new Client({ url: server.url, token: server.token });
  return {
    paid: () => readFileSync(paid, 'utf8').split('\n').filter(Boolean).map(Number),
    /** How the run ended, or the error's code and where the run is in the inbox. */
    run: (...input) =>
      runAgent({ agent, client, input }).then(
        ({ event }) => event.kind,
        async ({ code, facts }) => `${code} ${await inboxOf(server, facts.run)}`,
      ),
  };
}

test.each(['isError', 'internal error', 'bad output'])(
  'a tool that pays and ends with %s parks, and the model cannot try again',
  async (ending) => {
    const { run, paid } = claimsAgent();
    const call = ['claim', { order: newOrder(), cents: 5, ending }];
    expect([await run(call, call), await run(call), paid()]).toEqual([
      'tool_needs_resolution parked:4',
      'write_held held:4',
      [5],
    ]);
  },
);

test.each(['claim', 'keyed'])(
  'the key of %s holds across runs: other words are copied, and another amount is held',
  async (tool) => {
    const [{ run, paid }, order] = [claimsAgent(), newOrder()];
    for (const why of ['broken', 'damaged']) expect(await run([tool, { order, cents: 10, why }])).toBe('RunCompleted');
    expect([await run([tool, { order, cents: 5 }]), paid()]).toEqual(['write_held held:4', [10]]);
  },
);

test('a claim whose input was refused, by its schema or by its server, can still be paid', async () => {
  const [{ run, paid }, order] = [claimsAgent(), newOrder()];
  await run(['claim', { order, cents: 'five' }], ['claim', { order, cents: -5 }]);
  expect([await run(['claim', { order, cents: 5 }]), paid()]).toEqual(['RunCompleted', [5]]);
});

test.each([
  ['refusal', 'RunFailed'],
  ['model_context_window_exceeded', 'RunFailed'],
  ['max_tokens', 'RunCompleted'],
])('a tool call in a reply that stopped for %s is not run', async (reason, ending) => {
  const { run, paid } = claimsAgent();
  expect([await run(['claim', { order: newOrder(), cents: 5 }, reason]), paid()]).toEqual([ending, []]);
});
