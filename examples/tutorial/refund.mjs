import { guard } from 'drydock';
import { sendRefund } from './provider.mjs';

const refund = guard({
  name: 'refund',
  run: (order, { uuid }) => sendRefund(order, { key: uuid, signal: AbortSignal.timeout(1000) }),
});

const [ticket] = process.argv.slice(2);
try {
  const { refund_id } = await refund({ order_id: 'ORD-1042', amount_cents: 4200 }, { id: ticket });
  console.log(`Refunded as ${refund_id}.`);
} catch (error) {
  console.log(`Stopped with ${error.code}.\n${error.message}`);
}
