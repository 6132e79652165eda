/** One conversation. Its model calls the tools that the last question names, one a step or joined by +, then answers. */
import { randomUUID } from 'node:crypto';
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage, AIMessageChunk } from '@langchain/core/messages';
import { ChatGenerationChunk } from '@langchain/core/outputs';
import { createAgent, tool } from 'langchain';
import { z } from 'zod';
import { Client } from '@/lib/sdk/client';
import { caseOf, paid } from '@/test/payments';
import { currentToolCall, drydockError, drydockMiddleware, runIdForThread } from './index';

export const INPUT = { order: 'ORD-1', cents: 10 };

export class Scripted extends BaseChatModel {
  constructor(
    readonly chat,
    readonly model = 'main',
  ) {
    super({});
  }
  _llmType() {
    return 'scripted';
  }
  bindTools(tools) {
    return Object.assign(new Scripted(this.chat, this.model), {
      offered: tools.map((one) => one.name ?? one.function.name),
    });
  }

  reply(messages) {
    if (this.model === 'main' && this.chat.modelDown?.()) throw new Error('model overloaded');
    this.chat.modelCalls++;
    this.chat.seen = messages;
    const asked = messages.findLastIndex(({ type }) => type === 'human');
    const word =
      messages[asked].text.split(' ')[messages.slice(asked).filter(({ type }) => type === 'ai').length] ?? '';
    const names = word
      .split('+')
      .flatMap((name) => this.offered.find((offered) => offered.split('-')[0] === name) ?? []);
    const tool_calls = names.map((name) => ({
      name,
      args: this.chat.args,
      id: `call_${randomUUID()}`,
      type: 'tool_call',
    }));
    return { content: `after ${messages.at(-1).text}`, tool_calls, id: `msg_${randomUUID()}` };
  }
  async _generate(messages) {
    return { generations: [{ text: '', message: new AIMessage(this.reply(messages)) }] };
  }
  async *_streamResponseChunks(messages, _options, manager) {
    const { content, tool_calls, id } = this.reply(messages);
    const tool_call_chunks = tool_calls.map((call, index) => ({
      ...call,
      index,
      args: JSON.stringify(call.args),
      type: 'tool_call_chunk',
    }));
    for (const fields of [{ content: content.slice(0, 3) }, { content: content.slice(3), tool_call_chunks }]) {
      const chunk = new ChatGenerationChunk({ text: fields.content, message: new AIMessageChunk({ ...fields, id }) });
      yield chunk;
      await manager?.handleLLMNewToken(fields.content, undefined, undefined, undefined, undefined, { chunk });
    }
  }
}

export class Chat {
  thread = randomUUID();
  history = [];
  modelCalls = 0;
  /** The key of each try, and how many really paid. */
  keys = [];
  payments = 0;
  forks = [];
  args = INPUT;
  outer = [];
  balance = '100';
  agentOptions = {};

  constructor(
    readonly server,
    settings = {},
  ) {
    Object.assign(this, settings);
  }

  get id() {
    return runIdForThread(this.thread);
  }

  agent() {
    const schema = z.object({ order: z.string(), cents: z.number() });
    const pay = async (input, config) => {
      this.keys.push(currentToolCall()?.key);
      await this.beforePaying?.(config);
      const receipt = `re_${++this.payments}`;
      await this.afterPaying?.();
      return paid(input, receipt);
    };
    const tools = [
      tool(pay, { name: 'pay', schema, returnDirect: this.direct }),
      tool(pay, { name: 'pay_large', schema }),
      tool((_input, config) => (typeof this.balance === 'function' ? this.balance(config) : this.balance), {
        name: 'balance',
        schema,
      }),
      tool(() => 'done', { name: 'undeclared', schema }),
    ];
    const client = new Client({ url: this.server.url, token: this.server.token });
    const drydock = drydockMiddleware({ client, onFork: ({ at }) => this.forks.push(at), ...this.options });
    return createAgent({
      name: 'teller',
      model: new Scripted(this),
      tools,
      checkpointer: this.checkpointer,
      middleware: [...this.outer, drydock],
      ...this.agentOptions,
    });
  }

  get config() {
    return { configurable: { thread_id: this.thread } };
  }

  input(given) {
    return typeof given === 'string' ? { messages: [...this.history, { role: 'user', content: given }] } : given;
  }

  /** As a new process would. Gives the answer, or the error's code or message. */
  async ask(given, { keep = false, signal } = {}) {
    try {
      this.result = await this.agent().invoke(this.input(given), { ...this.config, signal });
    } catch (error) {
      return drydockError(error)?.code ?? error.message;
    }
    if (keep) this.history = this.result.messages;
    return this.result.messages.at(-1).text;
  }

  get markers() {
    return this.result.messages
      .slice(this.history.length + 1)
      .map(({ response_metadata }) => Object.keys(response_metadata.drydock)[0]);
  }

  run = async () => (await this.server.request('GET', `/api/runs/${this.id}`)).json;
  log = async () =>
    (await this.server.request('GET', `/v1/client-runs/${this.id}/log`)).json.log.map(({ event }) => event.payload);

  async resolve(verdict = 'went_through') {
    const answer = await caseOf(this.server, this.id, (await this.run()).length - 1).confirm(
      paid(INPUT, 're_operator'),
      { verdict },
    );
    if (answer.status !== 200) throw new Error(answer.text);
  }
}
