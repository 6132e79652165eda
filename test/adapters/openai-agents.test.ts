/** What only the Agents SDK has: a tool's own timeout, handoffs, sessions, and tools that were made elsewhere. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, MemorySession, tool as plainTool, Usage } from '@openai/agents';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { Client, drydockError, runIdForThread } from '@/lib/sdk';
import { drydockThread, readTool, tool } from '@/lib/sdk/openai-agents';
import { caseOf } from '@/test/payments';
import { useServer } from '@/test/use-server';

const server = useServer('postgres');

/** It calls `name`, and answers once it has that tool's result. */
const modelCalling = (name) => ({
  async getResponse({ input }) {
    const { type, name: called, output } = input.at(-1);
    const text = `after ${output?.text}`;
    const item =
      type === 'function_call_result' && called === name
        ? { type: 'message', role: 'assistant', status: 'completed', content: [{ type: 'output_text', text }] }
        : { type: 'function_call', name, callId: randomUUID(), arguments: '{}' };
    return { output: [item], usage: new Usage() };
  },
});

const definition = (name, execute, more = {}) => ({
  name,
  description: name,
  parameters: z.object({}),
  execute,
  ...more,
});
const agentWith = (only) => new Agent({ name: 'billing', model: modelCalling(only.name), tools: [only] });

function newThread() {
  const name = randomUUID();
  const client = new Client({ url: server.url, token: server.token });
  const id = runIdForThread(name);
  return {
    ...drydockThread(name, { client, tools: { pay: 'write' }, runner: { tracingDisabled: true } }),
    async confirm() {
      const { length } = (await server.request('GET', `/api/runs/${id}`)).json;
      expect((await caseOf(server, id, length - 1).confirm('paid, says the operator')).status).toBe(200);
    },
  };
}

const outcomeOf = (running) =>
  running.then(
    ({ finalOutput }) => finalOutput,
    (error) => drydockError(error)?.code ?? error.message,
  );

function timingOut() {
  const payments = [];
  const pay = tool(definition('pay', () => Promise.reject(new Error(`timed out ${payments.push('paid')}`))));
  return { payments, agent: agentWith(pay) };
}

test('a write that outlasts its timeout is not made again, whether it stops or answers late', async () => {
  let payments = 0;
  const payWithin = (wait) =>
    agentWith(tool(definition('pay', (_input, _context, { signal }) => wait(++payments, signal), { timeoutMs: 20 })));
  const late = payWithin((nth) => sleep(100, `receipt ${nth}`));
  expect(await outcomeOf(newThread().run(late, 'Pay'))).toBe('after receipt 1');

  const [thread, stops] = [newThread(), payWithin((_nth, signal) => sleep(5000, 'never', { signal }))];
  for (const code of ['tool_needs_resolution', 'open_intent'])
    expect(await outcomeOf(thread.run(stops, 'Pay'))).toBe(code);
  expect(payments).toBe(2);
});

test('an agent that was handed the thread parks its write, and goes on with one payment', async () => {
  const [thread, { payments, agent }] = [newThread(), timingOut()];
  const triage = new Agent({ name: 'triage', model: modelCalling('transfer_to_billing'), handoffs: [agent] });
  expect(await outcomeOf(thread.run(triage, 'Pay'))).toBe('tool_needs_resolution');
  await thread.confirm();
  expect(await outcomeOf(thread.invokeAgain(triage))).toBe('after paid, says the operator');
  expect(payments).toHaveLength(1);
});

test('a session holds the question once, after a write has parked and been confirmed', async () => {
  const [thread, { payments, agent }, session] = [newThread(), timingOut(), new MemorySession()];
  expect(await outcomeOf(thread.run(agent, 'Pay', { session }))).toBe('tool_needs_resolution');
  await thread.confirm();
  expect(await outcomeOf(thread.invokeAgain(agent, { session }))).toBe('after paid, says the operator');
  expect((await session.getItems()).filter(({ role }) => role === 'user')).toHaveLength(1);
  expect(payments).toHaveLength(1);
});

test('a tool that was made elsewhere runs only as a read', async () => {
  const calls = [];
  const foreign = (name) => plainTool(definition(name, () => `call ${calls.push(name)}`));
  expect(await outcomeOf(newThread().run(agentWith(readTool(foreign('look'))), 'Look'))).toBe('after call 1');
  expect(await outcomeOf(newThread().run(agentWith(foreign('pay')), 'Pay'))).toBe('tool_undeclared');
  expect(calls).toEqual(['look']);
});
