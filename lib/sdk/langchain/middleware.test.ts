import { setTimeout as sleep } from 'node:timers/promises';
import { HumanMessage, RemoveMessage, ToolMessage } from '@langchain/core/messages';
import { Command } from '@langchain/langgraph';
import { createMiddleware, toolStrategy } from 'langchain';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { Client } from '@/lib/sdk/client';
import { PAYMENT_TOOLS } from '@/test/payments';
import { useServer } from '@/test/use-server';
import { Chat, INPUT } from './chat.fixture';
import { finishThread } from './index';

const server = useServer('postgres', { tools: PAYMENT_TOOLS });

test('records every message that the person sent in a row, however long', async () => {
  const chat = new Chat(server);
  const said = ['It broke.', `${'long '.repeat(2000)}story`, 'balance'];
  await chat.agent().invoke({ messages: said.map((content) => ({ role: 'user', content })) }, chat.config);
  expect((await chat.log())[1].drydock.question).toBe(said.join('\n\n'));
});

test('marks messages as live, replayed and forked, and records the agent and the question but no prompt', async () => {
  const chat = new Chat(server);
  await chat.ask('pay');
  expect(chat.markers).toEqual(['live', 'live', 'live']);
  await chat.ask('pay');
  expect([chat.markers, chat.modelCalls, chat.forks]).toEqual([['replayed', 'replayed', 'replayed'], 2, []]);
  await chat.ask('balance');
  expect([chat.markers, chat.forks]).toEqual([['forked', 'forked', 'forked'], [1]]);
  const [head, intent] = await chat.log();
  expect([head.drydock, intent.drydock, intent.request_body]).toEqual([
    { kind: 'langchain', name: 'teller', program: 'langchain:teller' },
    { model: 'main', question: 'pay', invoke: expect.any(String) },
    undefined,
  ]);
  expect(await chat.run()).toMatchObject({ state: 'idle', attempts: 3, branches: 1, divergences: 0 });
});

test('records whole prompts when asked to', async () => {
  const chat = new Chat(server, { options: { recordPrompts: true } });
  await chat.ask('balance');
  expect((await chat.log())[5].request_body.messages).toMatchObject([
    { content: 'balance' },
    { role: 'ai' },
    { role: 'tool', content: 100 },
  ]);
});

const say =
  (fields) =>
  ({ toolCall }) =>
    new ToolMessage({ tool_call_id: toolCall.id, name: 'balance', ...fields });

test.each([
  ['a number’s digits', '1.10'],
  ['a long number', '12345678901234567890123'],
  ['spaced JSON', '{ "a": 1,\n "a": 2 }'],
  ['a quoted string', '"null"'],
  ['half a character', '["\ud83d"] \0'],
  ['nothing', ''],
  ['blocks', [{ type: 'text', text: 'hi' }]],
  ['an artifact', say({ content: 'see', artifact: { rows: [1] } })],
  ['an error', say({ content: 'no such account', status: 'error' })],
  [
    'a command that removes a message',
    (config) => {
      const drafted = new HumanMessage({ id: 'draft', content: 'scratch' });
      return new Command({
        update: { messages: [drafted, new RemoveMessage({ id: 'draft' }), say({ content: 'tidied' })(config)] },
      });
    },
  ],
  ['a command', (config) => new Command({ update: { messages: [say({ content: 'commanded' })(config)] } })],
])('hands over %s unaltered, live and replayed', async (_name, balance) => {
  const chat = new Chat(server, { balance });
  const results = [];
  for (const _ of [1, 2]) {
    await chat.ask('balance');
    const { content, artifact, status = 'success' } = chat.result.messages[2];
    results.push({ content, artifact, status });
  }
  expect([results[1], chat.modelCalls, chat.markers[1]]).toEqual([results[0], 2, 'replayed']);
  if (typeof balance !== 'function') expect(results[0].content).toEqual(balance);
});

test('parallel calls are recorded in the model’s order, however they arrive', async () => {
  const late = createMiddleware({
    name: 'Late',
    wrapToolCall: async (request, handler) => handler(await sleep(request.toolCall.name === 'pay' ? 30 : 0, request)),
  });
  const chat = new Chat(server, { outer: [late] });
  await chat.ask('pay+balance+pay');
  expect((await chat.log()).flatMap(({ tool }) => tool ?? [])).toEqual(['pay', 'balance', 'pay']);
  await chat.ask('pay+balance+pay');
  expect([chat.payments, chat.forks]).toEqual([2, []]);
});

test('streams tokens live, and whole messages on replay', async () => {
  const chat = new Chat(server);
  async function streamed() {
    const texts = [];
    for await (const [message] of await chat
      .agent()
      .stream(chat.input('balance'), { ...chat.config, streamMode: 'messages' }))
      texts.push(message.text);
    return texts;
  }
  expect(await streamed()).toEqual(['aft', 'er balance', '100', 'aft', 'er 100']);
  expect([await streamed(), chat.modelCalls]).toEqual([['after balance', '100', 'after 100'], 2]);
});

test('replays structured output', async () => {
  const chat = new Chat(server);
  for (const _ of [1, 2]) {
    chat.agentOptions = { responseFormat: toolStrategy(z.object({ order: z.string(), cents: z.number() })) };
    await chat.ask('pay extract');
    expect([chat.result.structuredResponse, chat.modelCalls, chat.payments]).toEqual([INPUT, 2, 1]);
  }
});

test('input that a schema refuses goes back to the model, and the thread still replays', async () => {
  for (const [question, complaint] of [
    ['pay', '$.cents is required'],
    ['balance', 'cents'],
  ]) {
    const chat = new Chat(server, { args: { order: 'ORD-1' } });
    const answer = await chat.ask(question);
    expect(answer).toContain(complaint);
    expect([await chat.ask(question), chat.modelCalls, chat.forks]).toEqual([answer, 2, []]);
  }
});

test('a tool needs the operator’s declaration or the application’s', async () => {
  const chat = new Chat(server);
  expect(await chat.ask('undeclared')).toBe('tool_undeclared');
  chat.options = { tools: { undeclared: 'write' } };
  expect(await chat.ask('undeclared')).toBe('after done');
});

test('of two invokes of one thread in one process, one runs', async () => {
  const chat = new Chat(server, { beforePaying: () => sleep(100) });
  expect(
    (await Promise.all([chat.ask('pay'), chat.ask('pay')])).filter((answer) => answer === 'lease_held'),
  ).toHaveLength(1);
  expect(chat.payments).toBe(1);
});

test('an invoke that pauses between steps goes on as the same attempt', async () => {
  const slow = createMiddleware({ name: 'Slow', beforeModel: ({ messages }) => sleep(messages.length > 1 ? 700 : 0) });
  const chat = new Chat(server, { outer: [slow] });
  expect([await chat.ask('pay'), (await chat.run()).attempts]).toEqual([expect.stringContaining('re_1'), 1]);
});

test('an agent inside a tool gets a run of its own', async () => {
  const inner = new Chat(server);
  const chat = new Chat(server, {
    balance: async () => (await inner.agent().invoke(inner.input('pay'))).messages.at(-1).text,
  });
  expect([await chat.ask('balance'), (await chat.run()).length]).toEqual([expect.stringContaining('re_1'), 7]);
});

test('finishing records the last reply, and ends the thread', async () => {
  const chat = new Chat(server);
  const finish = () => finishThread(chat.thread, { client: new Client({ url: server.url, token: server.token }) });
  await expect(finish()).rejects.toMatchObject({ code: 'thread_never_invoked' });
  await chat.ask('pay_large');
  await expect(finish()).rejects.toMatchObject({ code: 'open_intent' });
  await chat.resolve();
  await chat.ask('hello');
  const { seq } = await finish();
  expect([(await chat.log())[seq], await chat.ask('hello')]).toEqual([{ output: 'after hello' }, 'thread_finished']);
  chat.thread = '';
  expect(await chat.ask('hello')).toBe('thread_id_missing');
});
