/** A payment provider that keeps its own books, and goes wrong when it is told to. */
import { setTimeout as sleep } from 'node:timers/promises';
import { PAYING_TOOLS } from './tools';

const NEVER = new Promise<never>(() => {});
const BROKEN = { status: 500 };
const DECLINED = { status: 402 };

/** Whether two records are about one wanted payment. An order may be owed more than one, each with its own `request`. */
export const isFor = (wanted) => (other) => other.tool === wanted.tool && other.request === wanted.request;

export function createProvider(random) {
  const payments = [];
  const declines = [];
  const receiptsByKey = new Map();

  function pay(asked) {
    if (asked.tool === 'pay_large' || !receiptsByKey.has(asked.key)) {
      receiptsByKey.set(asked.key, `re_${payments.length}`);
      payments.push({ ...asked, receipt: receiptsByKey.get(asked.key) });
    }
    return { status: 200, receipt: receiptsByKey.get(asked.key) };
  }

  /** Each way to go wrong: the tools that it can happen to, and how a request is then answered. */
  const mishaps = {
    'pays and then times out': [PAYING_TOOLS, (asked) => pay(asked) && NEVER],
    'pays and answers 500': [['pay', 'pay_cash'], (asked) => pay(asked) && BROKEN],
    'pays, forgets the key and answers 500': [
      ['pay_cash'],
      (asked) => pay(asked) && receiptsByKey.delete(asked.key) && BROKEN,
    ],
    'pays, ignores the key and answers 500': [['pay_large'], (asked) => pay(asked) && BROKEN],
    'answers 500 without paying': [PAYING_TOOLS, () => BROKEN],
    hangs: [PAYING_TOOLS, () => NEVER],
    declines: [PAYING_TOOLS, (asked) => declines.push(asked) && DECLINED],
  };
  /** By tool, what happens to its next request for a payment that has not been made. */
  const planned = new Map();

  return {
    payments,
    declines,
    mishaps: Object.keys(mishaps),
    planned,
    plan(mishap: string) {
      const [tools, answer] = mishaps[mishap];
      for (const tool of tools) planned.set(tool, answer);
    },
    async answer(asked) {
      if (declines.some(isFor(asked))) return DECLINED;
      const mishap = !payments.some(isFor(asked)) && planned.get(asked.tool);
      if (mishap) planned.delete(asked.tool);
      // The money has moved, and the agent does not know yet: the worst moment for a fault.
      return mishap ? mishap(asked) : sleep(random.below(150), pay(asked));
    },
  };
}
