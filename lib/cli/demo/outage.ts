/** A recall is refunded by card. The first refunds go well, but for a few mistakes of the provider's. Then it has an outage. */
import { uploadStatement } from '@/lib/cli/reconcile';
import { type App, createApp, defineTool, defineWorkflow } from '@/lib/sdk/workflow';
import { MINUTE, type Story } from './calendar';
import type { Payment, Provider } from './provider';
import type { Stage } from './stage';

const BEFORE_OUTAGE = 12;
const IN_OUTAGE = 60;

type Order = { order_id: string; amount_cents: number };

const ordersFrom = (first: number, length: number): Order[] =>
  Array.from({ length }, (_, nth) => ({ order_id: `ORD-${first + nth}`, amount_cents: 1900 + (nth % 7) * 550 }));

/** One refund is lost, one is for another amount, one is made twice, and one is made in the provider's own dashboard. */
function plantMistakes(provider: Provider): void {
  const [, changed, repeated] = provider.payments as [Payment, Payment, Payment];
  provider.payments.shift();
  changed.amount_cents += 1000;
  provider.pay(repeated.reference, repeated);
  provider.pay('dashboard', { amount_cents: 18_000 });
}

/** The outage comes 50 minutes after the first refunds. A worker of `app` goes on with the rest as they are resolved. */
export function refundRecall({ client, cards, operator }: Stage): { story: Story; app: App } {
  let [isDown, calls] = [false, 0];
  const refundCard = defineTool({
    name: 'refund_card',
    run(order: Order, { key }) {
      if (!isDown) return { ...order, refund_id: cards.pay(key, order).id };
      // Every other request arrives, and no answer does.
      if (calls++ % 2 === 0) cards.pay(key, order);
      throw new Error('The card processor did not answer in time.');
    },
  });
  const recall = defineWorkflow({
    name: 'refund_recall',
    maxConcurrency: IN_OUTAGE,
    async run(context, orders: Order[]) {
      context.phase('refund');
      const refunds = await context.parallel(orders.map((order) => (branch) => branch.tool(refundCard, order)));
      return `Refunded ${refunds.length} orders.`;
    },
  });
  const app = createApp({ client, tools: [refundCard], workflows: [recall] });

  async function* story(): Story {
    await app.run(recall, ordersFrom(6001, BEFORE_OUTAGE));
    plantMistakes(cards);
    yield 30 * MINUTE;
    await uploadStatement(operator, cards.statement, { tool: 'refund_card' });
    yield 20 * MINUTE;
    isDown = true;
    await app.run(recall, ordersFrom(6101, IN_OUTAGE));
    isDown = false;
  }
  return { story: story(), app };
}
