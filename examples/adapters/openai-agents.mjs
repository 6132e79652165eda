/** An agent on the OpenAI Agents SDK. `node openai-agents.mjs` invokes it, and `node openai-agents.mjs worker` continues it. */
import { Agent, Usage } from '@openai/agents';
import { startWorker } from 'drydock';
import { currentToolCall, drydockThread, tool } from 'drydock/openai-agents';
import { z } from 'zod';
import { sendRefund } from './bank.mjs';

/** In place of a real model, it asks for one refund and then reports the result. */
const model = {
  async getResponse({ input }) {
    const { output } = input.at(-1);
    const content = [{ type: 'output_text', text: `Refunded: ${output?.text}` }];
    const item = output
      ? { type: 'message', role: 'assistant', status: 'completed', content }
      : { type: 'function_call', name: 'refund', callId: 'call_1', arguments: '{"order":"ORD-4","cents":4200}' };
    return { output: [item], usage: new Usage() };
  },
};

const refund = tool({
  name: 'refund',
  description: 'Refunds an order.',
  parameters: z.object({ order: z.string(), cents: z.number() }),
  execute: (input) => sendRefund(input, currentToolCall().uuid),
});
const agent = new Agent({ name: 'agents-desk', model, tools: [refund] });
const desk = (thread) => drydockThread(thread, { tools: { refund: 'write' }, runner: { tracingDisabled: true } });
const reply = ({ finalOutput }) => console.log(finalOutput);

if (process.argv[2] === 'worker') {
  startWorker({ agents: { 'agents-desk': (thread) => desk(thread).invokeAgain(agent).then(reply) } });
} else {
  reply(await desk('ticket-4').run(agent, 'Please refund ORD-4.'));
}
