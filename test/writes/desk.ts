/** A refund desk on LangChain whose provider ignores keys, so that every write which runs is a payment. */
import { randomUUID } from 'node:crypto';
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage } from '@langchain/core/messages';
import { createAgent, tool } from 'langchain';
import { z } from 'zod';
import { Client } from '@/lib/sdk/client';
import { currentToolCall, drydockError, drydockMiddleware, runIdForThread } from '@/lib/sdk/langchain';
import { caseOf, inboxOf } from '@/test/payments';

const MONEY = 'money = { fields = ["cents"], unit = "minor", currency = "USD", approval_above = 500_000 }';

export const declaration = (name, keys = '', table = '') =>
  `name = "${name}"\neffect = "write"\ntrust_completion = true\n${keys}\ninput_schema = { required = ["order"] }\noutput_schema = {}\n[console]\n${table}`;

export const TOOLS = {
  'plain.toml': declaration('plain'),
  'refund.toml': declaration(
    'refund',
    'declined = ["^card_declined"]',
    `subject = "order"\n${MONEY}\nsummary = "{cents} refund for {order}"`,
  ),
  'keyed.toml': declaration('keyed', 'idempotency_key = ["order"]'),
  'resent.toml': declaration('resent', 'on_crash = "retry"', 'key_lifetime_hours = 1'),
};

export const timeOut = () => {
  throw new DOMException('The operation was aborted due to timeout', 'TimeoutError');
};

export const newOrder = () => `ORD-${randomUUID().slice(0, 8)}`;

/** "TOOL ORDER CENTS" calls that tool, for a reason that is worded anew each time. Anything else is only answered. */
class Rewording extends BaseChatModel {
  constructor(readonly desk) {
    super({});
  }
  _llmType() {
    return 'rewording';
  }
  bindTools() {
    return this;
  }
  async _generate(messages) {
    const last = messages.at(-1);
    const [name, order, cents = 500] = last.text.split(' ');
    const args = { order, cents: Number(cents), reason: `wording ${this.desk.rewords ? randomUUID() : ''}` };
    const tool_calls = last.type === 'human' && order ? [{ name, args, id: `call_${randomUUID()}` }] : [];
    const message = new AIMessage({ content: `after ${last.text}`, tool_calls, response_metadata: this.desk.metadata });
    return { generations: [{ text: '', message }] };
  }
}

export class Desk {
  thread = randomUUID();
  /** Each payment that the provider has made. */
  paid = [];
  /** Middleware listed before and after Drydock's. */
  outer = [];
  inner = [];

  constructor(
    readonly server,
    settings = {},
  ) {
    Object.assign(this, settings);
  }

  get id() {
    return runIdForThread(this.thread);
  }

  /** Gives the answer, or the error's code or message. */
  ask(content, config) {
    return this.invoke(content, config).then(
      ({ messages }) => messages.at(-1).text,
      (error) => drydockError(error)?.code ?? error.message,
    );
  }

  /** Invokes as a new process would. */
  invoke(content, config = {}) {
    const schema = z.object({ order: z.string(), cents: z.number(), reason: z.string() });
    const pay = async ({ cents }) => {
      await this.before?.();
      const receipt = `re_${this.paid.push({ cents, key: this.ignoresKey ? undefined : currentToolCall().key })}`;
      return (await this.after?.()) ?? { receipt };
    };
    const client = new Client({ url: this.server.url, token: this.server.token });
    const agent = createAgent({
      model: new Rewording(this),
      systemPrompt: this.clock && `It is ${performance.now()}.`,
      tools: Object.keys(TOOLS).map((file) => tool(pay, { name: file.replace('.toml', ''), schema })),
      middleware: [...this.outer, drydockMiddleware({ client }), ...this.inner],
    });
    return agent.invoke(
      { messages: [{ role: 'user', content }] },
      { configurable: { thread_id: this.thread }, ...config },
    );
  }

  /** The groups of the inbox that it is in. */
  inbox = async () => (await inboxOf(this.server, this.id)).map((item) => item.split(':')[0]);
  run = async () => (await this.server.request('GET', `/api/runs/${this.id}`)).json;

  /** The case that its log ends at. */
  async openCase(as = {}) {
    return caseOf(this.server, this.id, (await this.run()).length - 1, as);
  }

  async decide(verdict, more = {}) {
    const answer = await (await this.openCase()).act('resolve', { verdict, ...more });
    if (answer.status !== 200) throw new Error(answer.text);
    return answer.json;
  }
}
