/** The desk's model: Claude if there is an API key, and otherwise a script that decides from the conversation alone. */
import { setTimeout as sleep } from 'node:timers/promises';
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage, type BaseMessage, type ToolCall, ToolMessage } from '@langchain/core/messages';
import type { ChatResult } from '@langchain/core/outputs';
import { dollars, LARGE_CENTS } from './shop';

function decide(messages: BaseMessage[]): [text: string, ...calls: [name: string, args: ToolCall['args']][]] {
  const questions = messages.filter(({ type }) => type === 'human').map(({ text }) => text);
  const question = questions.at(-1) ?? '';
  const order_id = questions
    .join(' ')
    .match(/ORD-\d+/g)
    ?.at(-1);
  const wantsRefund = /refund/i.test(question);
  const last = messages.at(-1) as BaseMessage;
  if (!order_id) return ['Which order is this about?'];

  if (last.type === 'human') {
    const stated = Number(/(\d+) cents/.exec(question)?.[1]);
    if (!wantsRefund || !stated || !/twice/i.test(question))
      return [`Looking up ${order_id}.`, ['lookup_order', { order_id }]];
    // A model that reads a duplicated line asks for the refund twice. The tool's declared key makes them one.
    const refund: [string, ToolCall['args']] = ['refund_order', { order_id, amount_cents: stated }];
    return [`Refunding ${order_id}; the ticket lists it twice.`, refund, refund];
  }

  if (ToolMessage.isInstance(last) && last.status === 'error') return [`I have refunded nothing. ${last.text}`];
  const result = last.text.startsWith('{') ? JSON.parse(last.text) : {};
  if (result.refund_id)
    return [`Refunded ${dollars(result.amount_cents)} on ${order_id}; the provider has it as ${result.refund_id}.`];
  if (!result.total_cents) return [`I cannot see what was paid for ${order_id}, so I have refunded nothing.`];
  if (!wantsRefund) return [`${order_id} is ${result.status}, ${dollars(result.total_cents)}. Nothing to refund.`];
  return [
    `Refunding ${order_id}.`,
    [
      result.total_cents < LARGE_CENTS ? 'refund_order' : 'refund_large',
      { order_id, amount_cents: result.total_cents },
    ],
  ];
}

const tokensIn = (text: string): number => Math.ceil(text.length / 4);

export class ScriptedModel extends BaseChatModel {
  /** How often it was really called. A replay leaves this alone. */
  calls = 0;

  constructor(private readonly thinkingMs = 0) {
    super({});
  }

  _llmType(): string {
    return 'scripted';
  }

  override bindTools(): this {
    return this;
  }

  async _generate(messages: BaseMessage[]): Promise<ChatResult> {
    this.calls++;
    await sleep(this.thinkingMs);
    const [text, ...calls] = decide(messages);
    const [input_tokens, output_tokens] = [
      tokensIn(messages.map((message) => message.text).join()),
      tokensIn(text + JSON.stringify(calls)),
    ];
    const message = new AIMessage({
      content: text,
      tool_calls: calls.map(([name, args], at) => ({
        name,
        args,
        id: `call_${messages.length}_${at}`,
        type: 'tool_call',
      })),
      usage_metadata: { input_tokens, output_tokens, total_tokens: input_tokens + output_tokens },
    });
    return { generations: [{ text, message }] };
  }
}

export async function chooseModel(): Promise<{ model: BaseChatModel; label: string }> {
  if (!process.env.ANTHROPIC_API_KEY)
    return { model: new ScriptedModel(), label: 'scripted (no ANTHROPIC_API_KEY set)' };
  const { ChatAnthropic } = await import('@langchain/anthropic');
  const model = process.env.DESK_MODEL ?? 'claude-opus-5';
  return { model: new ChatAnthropic({ model }), label: `ChatAnthropic ${model}` };
}
