/** An agent that is invoked from a tool pays once, however its outer agent comes to call that tool again. */
import { randomUUID } from 'node:crypto';
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage } from '@langchain/core/messages';
import { createAgent, tool, toolRetryMiddleware } from 'langchain';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { Client } from '@/lib/sdk/client';
import { drydockError, drydockMiddleware, runIdForThread } from '@/lib/sdk/langchain';
import { caseOf } from '@/test/payments';
import { useServer } from '@/test/use-server';
import { Desk, newOrder, TOOLS, timeOut } from './desk';

const server = useServer('postgres', { tools: TOOLS });

/** Calls `delegate` for anything but a greeting, and then repeats its result. */
class Delegating extends BaseChatModel {
  _llmType() {
    return 'delegating';
  }
  bindTools = () => this;
  async _generate(messages) {
    const { type, text } = messages.at(-1);
    const tool_calls = type === 'human' && text !== 'hello' ? [{ name: 'delegate', args: {}, id: randomUUID() }] : [];
    return { generations: [{ text, message: new AIMessage({ content: text, tool_calls }) }] };
  }
}

/** A front desk whose one tool hands `text` to a refund desk. `ask` gives the answer, or the SDK's error. */
function frontDesk(effect, desk, text, middleware = []) {
  const thread = randomUUID();
  const delegate = tool(async () => (await desk.invoke(text)).messages.at(-1).text, {
    name: 'delegate',
    schema: z.object({}),
  });
  const client = new Client({ url: server.url, token: server.token });
  const ask = (content) =>
    createAgent({
      model: new Delegating({}),
      tools: [delegate],
      middleware: [...middleware, drydockMiddleware({ client, tools: { delegate: effect } })],
    })
      .invoke({ messages: [{ role: 'user', content }] }, { configurable: { thread_id: thread } })
      .then(({ messages }) => messages.at(-1).text, drydockError);
  return { ask, run: async () => (await server.request('GET', `/api/runs/${runIdForThread(thread)}`)).json };
}

async function decide({ facts: { run, seq }, message }, body) {
  const { status, text } = await (await caseOf(server, run, seq)).act('resolve', body);
  expect(status, `${message} ${text}`).toBe(200);
}

describe.each(['read', 'idempotent'])('in a tool that is declared %s', (effect) => {
  test.each([
    ['invoked again', []],
    ['behind retry middleware', [toolRetryMiddleware({ initialDelayMs: 1 })]],
  ])('an unknown write stops the outer agent when %s', async (_, middleware) => {
    const desk = new Desk(server, { after: timeOut });
    const front = frontDesk(effect, desk, 'plain A', middleware);
    await front.ask('refund me');
    const { failures, headline } = await front.run();
    expect([failures, headline.outcome === 'failed']).toEqual([0, false]);
    const stopped = await front.ask('refund me');
    expect([stopped.code, desk.paid.length]).toEqual(['open_intent', 1]);
    await decide(stopped, { verdict: 'went_through', output: '"re_operator"' });
    expect([await front.ask('refund me'), desk.paid.length]).toEqual([expect.stringContaining('re_operator'), 1]);
  });

  test.each([[[]], [['hello']]])('a held write is sent once a person lets it, after the turns %j', async (before) => {
    const [desk, text] = [new Desk(server), `refund ${newOrder()}`];
    await new Desk(server).ask(text);
    const front = frontDesk(effect, desk, text);
    for (const content of before) await front.ask(content);
    await decide(await front.ask('refund me'), { verdict: 'send', evidence: 'A second item.' });
    expect([await front.ask('refund me'), desk.paid.length]).toEqual([expect.stringContaining('re_1'), 1]);
  });

  test('an equal write in a later turn is held, though its identity is not declared', async () => {
    const desk = new Desk(server);
    const front = frontDesk(effect, desk, 'plain A');
    await front.ask('refund me');
    expect([(await front.ask('did you?')).code, desk.paid.length]).toEqual(['write_held', 1]);
    await frontDesk(effect, desk, 'plain A').ask('refund me');
    expect(desk.paid).toHaveLength(2);
  });
});
