/** An agent for tests: it looks an order up, and refunds it if asked. Its tools are declared in `TOOLS_DIR`. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Input, Message, Reply, ScriptedAgent } from '@/test/scripted-agent';

export const TOOLS_DIR: string = join(import.meta.dirname, 'tools');

/** From here up, only a person may confirm that a refund went through. */
const LARGE_CENTS = 100_000;

const ORDERS: Record<string, { item: string; total_cents: number }> = {
  'ORD-1042': { item: 'Ceramic pour-over set', total_cents: 4850 },
  'ORD-2177': { item: 'Waxed canvas jacket', total_cents: 18_900 },
  'ORD-2630': { item: 'Cast iron skillet', total_cents: 6400 },
  'ORD-3015': { item: 'Wool blanket', total_cents: 12_500 },
  'ORD-3391': { item: 'Brass desk lamp', total_cents: 9200 },
  'ORD-3808': { item: 'Leather satchel', total_cents: 24_000 },
  'ORD-4400': { item: 'Oak dining table', total_cents: 240_000 },
  'ORD-4401': { item: 'Ash dining table', total_cents: 240_000 },
  'ORD-5126': { item: 'Linen sheets', total_cents: 14_000 },
};

const dollars = (cents: unknown): string =>
  (Number(cents) / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });

function decide(messages: Message[]): Reply {
  const questions = messages.filter(({ role }) => role === 'human').map(({ content }) => String(content));
  const order_id = questions
    .join(' ')
    .match(/ORD-\d+/g)
    ?.at(-1);
  const last = messages.at(-1) as Message;
  if (!order_id) return 'Which order is this about?';
  if (last.role === 'human') return { tool: 'lookup_order', input: { order_id } };

  const result = last.content as Input;
  if (last.name !== 'lookup_order') {
    return result.refund_id
      ? `I have refunded ${dollars(result.amount_cents)} for ${order_id}. Your reference is ${result.refund_id}.`
      : `The refund for ${order_id} did not go through, so you have not been paid yet.`;
  }
  const amount_cents = Number(result.total_cents);
  if (result.status !== 'paid' || !/refund/i.test(questions.at(-1) as string)) {
    return `${order_id} (${result.item}, ${dollars(amount_cents)}) is ${result.status}.`;
  }
  return { tool: amount_cents < LARGE_CENTS ? 'refund_order' : 'refund_large', input: { order_id, amount_cents } };
}

/** The payment provider gives one refund per key. */
function refund(input: Input, idempotencyKey: string): Input {
  return { ...input, refund_id: `re_${idempotencyKey.slice(-10)}`, status: 'succeeded' };
}

/** `tools` replaces some of the desk's own. A model call takes `thinkingMs`, and a tool call a third of that. */
export function refundDesk(tools: ScriptedAgent['tools'] = {}, thinkingMs = 0): ScriptedAgent {
  const slowly = <Result>(result: Result): Promise<Result> => sleep(thinkingMs / 3, result);
  return {
    system: 'You are the refund desk of a homeware shop. Look the order up first, and refund only paid orders.',
    model: (messages) => sleep(thinkingMs, decide(messages)),
    tools: {
      lookup_order: ({ order_id }) => slowly({ order_id, status: 'paid', ...ORDERS[String(order_id)] }),
      refund_order: (input, key) => slowly(refund(input, key)),
      refund_large: (input, key) => slowly(refund(input, key)),
      ...tools,
    },
  };
}
