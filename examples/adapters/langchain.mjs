/** A LangChain agent. `node langchain.mjs` invokes it, and `node langchain.mjs worker` continues it. */
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { startWorker } from 'drydock';
import { currentToolCall, drydockMiddleware, invokeAgain } from 'drydock/langchain';
import { AIMessage, createAgent, tool } from 'langchain';
import { z } from 'zod';
import { sendRefund } from './bank.mjs';

/** In place of a real model, it asks for one refund and then reports the result. */
class Scripted extends BaseChatModel {
  _llmType() {
    return 'scripted';
  }
  bindTools() {
    return this;
  }
  async _generate(messages) {
    const last = messages.at(-1);
    const tool_calls = [{ name: 'refund', id: 'call_1', args: { order: 'ORD-2', cents: 4200 } }];
    const message = new AIMessage(last.type === 'tool' ? `Refunded: ${last.text}` : { content: '', tool_calls });
    return { generations: [{ text: '', message }] };
  }
}

const refund = tool((input) => sendRefund(input, currentToolCall().uuid), {
  name: 'refund',
  schema: z.object({ order: z.string(), cents: z.number() }),
});
const agent = createAgent({
  name: 'langchain-desk',
  model: new Scripted({}),
  tools: [refund],
  middleware: [drydockMiddleware({ tools: { refund: 'write' } })],
});
const reply = ({ messages }) => console.log(messages.at(-1).text);

if (process.argv[2] === 'worker') {
  startWorker({ agents: { 'langchain-desk': (thread) => invokeAgain(agent, thread).then(reply) } });
} else {
  const messages = [{ role: 'user', content: 'Please refund ORD-2.' }];
  reply(await agent.invoke({ messages }, { configurable: { thread_id: 'ticket-2' } }));
}
