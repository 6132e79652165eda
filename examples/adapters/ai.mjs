/** An agent on the Vercel AI SDK. `node ai.mjs` invokes it, and `node ai.mjs worker` continues it. */
import { isStepCount, tool } from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import { startWorker } from 'drydock';
import { currentToolCall, drydockThread } from 'drydock/ai';
import { z } from 'zod';
import { sendRefund } from './bank.mjs';

/** In place of a real model, it asks for one refund and then reports the result. */
const model = new MockLanguageModelV4({
  async doGenerate({ prompt }) {
    const { output } = prompt.at(-1).content[0];
    const part = output
      ? { type: 'text', text: `Refunded: ${JSON.stringify(output.value)}` }
      : { type: 'tool-call', toolName: 'refund', toolCallId: 'call_1', input: '{"order":"ORD-3","cents":4200}' };
    const finishReason = { unified: output ? 'stop' : 'tool-calls' };
    return { content: [part], finishReason, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };
  },
});

const refund = tool({
  inputSchema: z.object({ order: z.string(), cents: z.number() }),
  execute: (input) => sendRefund(input, currentToolCall().uuid),
});
const settings = { model, tools: { refund }, stopWhen: isStepCount(5) };
const desk = (thread) => drydockThread(thread, { name: 'ai-desk', tools: { refund: 'write' } });
const reply = ({ text }) => console.log(text);

if (process.argv[2] === 'worker') {
  startWorker({ agents: { 'ai-desk': (thread) => desk(thread).invokeAgain(settings).then(reply) } });
} else {
  reply(await desk('ticket-3').generateText({ ...settings, prompt: 'Please refund ORD-3.' }));
}
