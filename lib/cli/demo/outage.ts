/** A recall is refunded by card. The first refunds go well, but for a few mistakes of the provider's. Then it has an outage. */
import { Client } from '@/lib/sdk/client';
import type { Remote } from '@/lib/sdk/http';
import { createApp, defineTool, defineWorkflow, startWorker } from '@/lib/sdk/workflow';
import type { CardRefund, Provider } from './provider';

const BEFORE_OUTAGE = 12;
const IN_OUTAGE = 60;

type Order = Pick<CardRefund, 'order_id' | 'amount_cents'>;

const ordersFrom = (first: number, length: number): Order[] =>
  Array.from({ length }, (_, nth) => ({ order_id: `ORD-${first + nth}`, amount_cents: 1900 + (nth % 7) * 550 }));

/** One refund is lost, one is for another amount, one is made twice, and one is made in the provider's own dashboard. */
function plantMistakes(provider: Provider): void {
  const [, changed, repeated] = provider.refunds as [CardRefund, CardRefund, CardRefund];
  provider.refunds.shift();
  changed.amount_cents += 1000;
  provider.pay(repeated.reference, repeated);
  provider.pay('dashboard', { order_id: 'ORD-5999', amount_cents: 18_000 });
}

/** `beforeOutage` is awaited once the first refunds are made. A worker continues the rest as they are resolved. */
export async function refundRecall(
  remote: Remote,
  provider: Provider,
  beforeOutage: () => Promise<unknown>,
): Promise<void> {
  let [isDown, calls] = [false, 0];
  const refundCard = defineTool({
    name: 'refund_card',
    run(order: Order, { key }) {
      if (!isDown) return { ...order, refund_id: provider.pay(key, order).id };
      // Every other request arrives, and no answer does.
      if (calls++ % 2 === 0) provider.pay(key, order);
      throw new Error('The card processor did not answer in time.');
    },
  });
  const recall = defineWorkflow({
    name: 'refund_recall',
    maxConcurrency: IN_OUTAGE,
    async run(context, orders: Order[]) {
      const refunds = await context.parallel(orders.map((order) => (branch) => branch.tool(refundCard, order)));
      return `Refunded ${refunds.length} orders.`;
    },
  });
  const app = createApp({ client: new Client(remote), tools: [refundCard], workflows: [recall] });

  await app.run(recall, ordersFrom(6001, BEFORE_OUTAGE));
  plantMistakes(provider);
  await beforeOutage();
  isDown = true;
  await app.run(recall, ordersFrom(6101, IN_OUTAGE));
  isDown = false;
  await startWorker(app);
}
