/**
 * One scripted agent in each framework. Its model calls the tools that the last message names, one a step or joined by +,
 * and then answers. Like a real one, it words each call's memo anew. Each function builds its agent afresh, as a new process would.
 */
import { randomUUID } from 'node:crypto';
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage } from '@langchain/core/messages';
import { Command } from '@langchain/langgraph';
import { Agent, RunState, Usage } from '@openai/agents';
import { tool as aiTool, isStepCount, simulateStreamingMiddleware, wrapLanguageModel } from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import { createAgent, humanInTheLoopMiddleware, tool as langchainTool } from 'langchain';
import { z } from 'zod';
import * as ai from '@/lib/sdk/ai';
import { REPLIES } from '@/lib/sdk/ai/replies';
import * as langchain from '@/lib/sdk/langchain';
import * as openai from '@/lib/sdk/openai-agents';

const schema = z.object({ order: z.string(), cents: z.number(), memo: z.string() });

function decide(desk, said: string, steps: number, heard: string) {
  desk.beforeModel?.(steps);
  desk.modelCalls++;
  const names = (said.split(' ')[steps] ?? '').split('+').filter((name) => name in desk.tools || name === 'invented');
  const calls = names.map((name) => ({ name, id: `call_${randomUUID()}`, args: desk.argsFor() }));
  return { calls, text: calls.length > 0 ? '' : `after ${heard}` };
}

const lastAsked = (messages, isUser) => messages.slice(messages.findLastIndex(isUser));

class Scripted extends BaseChatModel {
  constructor(readonly desk) {
    super({});
  }
  _llmType() {
    return 'scripted';
  }
  bindTools = () => this;
  async _generate(messages) {
    const turn = lastAsked(messages, ({ type }) => type === 'human');
    const steps = turn.filter(({ type }) => type === 'ai').length;
    const { text, calls } = decide(this.desk, turn[0].text, steps, turn.at(-1).text);
    return { generations: [{ text, message: new AIMessage({ content: text, tool_calls: calls }) }] };
  }
}

function onLangChain(desk) {
  const { checkpointer, thread, options, needsApproval } = desk;
  const agent = createAgent({
    model: new Scripted(desk),
    systemPrompt: desk.instructions(),
    tools: Object.entries(desk.tools).map(([name, run]) => langchainTool((input) => run(input), { name, schema })),
    checkpointer,
    middleware: [
      ...(needsApproval ? [humanInTheLoopMiddleware({ interruptOn: { [needsApproval]: true } })] : []),
      langchain.drydockMiddleware(options),
    ],
  });
  const config = { configurable: { thread_id: thread } };
  const textOf = ({ messages }) => messages.at(-1).text;
  return {
    async ask(messages) {
      const input = { messages: checkpointer ? messages.slice(-1) : messages };
      if (!desk.streams) return textOf(await agent.invoke(input, config));
      const states = [];
      for await (const state of await agent.stream(input, { ...config, streamMode: 'values' })) states.push(state);
      return textOf(states.findLast((state) => state.messages));
    },
    approve: async () =>
      textOf(await agent.invoke(new Command({ resume: { decisions: [{ type: 'approve' }] } }), config)),
    again: async () => textOf(await langchain.invokeAgain(agent, thread, { client: options.client })),
  };
}

function onAi(desk) {
  const scripted = new MockLanguageModelV4({
    async doGenerate({ prompt }) {
      const turn = lastAsked(prompt, ({ role }) => role === 'user');
      const { output, text: said } = turn.at(-1).content.at(-1);
      const heard =
        said ?? (typeof output.value === 'string' ? output.value : JSON.stringify(output.value ?? output.reason));
      const steps = turn.filter(({ role }) => role === 'assistant').length;
      const { text, calls } = decide(desk, turn[0].content[0].text, steps, heard);
      const content = calls.map(({ name, id, args }) => ({
        type: 'tool-call',
        toolName: name,
        toolCallId: id,
        input: JSON.stringify(args),
      }));
      return { ...REPLIES.ofText(text), ...(calls.length > 0 && { content, finishReason: { unified: 'tool-calls' } }) };
    },
  });
  const tools = Object.entries(desk.tools).map(([name, run]) => [
    name,
    aiTool({ inputSchema: schema, needsApproval: name === desk.needsApproval, execute: (input) => run(input) }),
  ]);
  const settings = {
    model: wrapLanguageModel({ model: scripted, middleware: simulateStreamingMiddleware() }),
    instructions: desk.instructions(),
    tools: Object.fromEntries(tools),
    stopWhen: isStepCount(10),
  };
  const thread = ai.drydockThread(desk.thread, desk.options);

  async function generate(messages) {
    if (!desk.streams) return thread.generateText({ ...settings, messages });
    const result = thread.streamText({ ...settings, messages, onError: () => {} });
    let text = '';
    for await (const part of result.fullStream) {
      if (part.type === 'error') throw part.error;
      if (part.type === 'text-delta') text += part.text;
    }
    return { text, content: await result.content, responseMessages: await result.responseMessages };
  }
  return {
    async ask(messages) {
      const { text, content, responseMessages } = await generate(messages);
      const { approvalId } = content.find(({ type }) => type === 'tool-approval-request') ?? {};
      const approval = { role: 'tool', content: [{ type: 'tool-approval-response', approvalId, approved: true }] };
      desk.paused = [...messages, ...responseMessages, approval];
      return text;
    },
    approve: async () => (await generate(desk.paused)).text,
    again: async () => (await thread.invokeAgain(settings)).text,
  };
}

function onOpenAi(desk) {
  function respond({ input }) {
    const turn = lastAsked(input, ({ role }) => role === 'user');
    const steps = turn.filter(({ type }, at) => type === 'function_call' && turn[at - 1].type !== type).length;
    const { text, calls } = decide(desk, turn[0].content, steps, turn.at(-1).output?.text ?? turn.at(-1).content);
    const said = { type: 'message', role: 'assistant', status: 'completed', content: [{ type: 'output_text', text }] };
    const asked = calls.map(({ name, id, args }) => ({
      type: 'function_call',
      name,
      callId: id,
      arguments: JSON.stringify(args),
    }));
    return { text, output: calls.length > 0 ? asked : [said], usage: new Usage({ inputTokens: 3, outputTokens: 1 }) };
  }
  const model = {
    getResponse: async (request) => respond(request),
    async *getStreamedResponse(request) {
      const { text, output, usage } = respond(request);
      yield { type: 'output_text_delta', delta: text };
      yield { type: 'response_done', response: { id: randomUUID(), output, usage } };
    },
  };
  const tools = Object.entries(desk.tools).map(([name, run]) =>
    openai.tool({
      name,
      description: name,
      parameters: schema,
      needsApproval: name === desk.needsApproval,
      execute: (input) => run(input),
    }),
  );
  const agent = new Agent({ name: 'desk', instructions: desk.instructions(), model, tools });
  const runner = { tracingDisabled: true, toolNotFoundBehavior: 'return_error_to_model' };
  const thread = openai.drydockThread(desk.thread, { ...desk.options, runner });

  async function run(input) {
    const result = await thread.run(agent, input, { stream: desk.streams });
    let text = desk.streams || result.interruptions.length > 0 ? '' : result.finalOutput;
    for await (const piece of desk.streams ? result.toTextStream() : []) text += piece;
    await result.completed;
    if (result.interruptions.length > 0) desk.paused = result.state.toString();
    return text;
  }
  return {
    ask: (messages) =>
      run(
        messages.map(({ role, content }) =>
          role === 'user'
            ? { role, content }
            : { role, status: 'completed', content: [{ type: 'output_text', text: content }] },
        ),
      ),
    async approve() {
      const state = await RunState.fromString(agent, desk.paused);
      state.approve(state.getInterruptions()[0]);
      return run(state);
    },
    again: async () => (await thread.invokeAgain(agent)).finalOutput,
  };
}

export const FRAMEWORKS = { LangChain: onLangChain, 'the AI SDK': onAi, 'the Agents SDK': onOpenAi };
