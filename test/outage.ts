/** Refunds whose provider stopped answering: it made every other one, and each agent saw only a timeout. */
import { defineTool, defineWorkflow } from '@/lib/sdk/workflow';
import { payment } from './payments';
import type { startProvider } from './provider';
import type { TestServer } from './server';
import { harness } from './workflows';

type Provider = Awaited<ReturnType<typeof startProvider>>;

export const outageTools = (provider: Provider, more = '') => ({
  'refund.toml':
    payment('refund', 'trust_completion = true\nidentity = ["order"]', ', approval_above = 500_000') +
    provider.lookup(`absent_after_seconds = 0\n${more}`),
});

/** The provider here ignores keys, so a refund that is sent twice is paid twice. */
export async function causeOutage(
  server: TestServer,
  provider: Provider,
  orders: number,
  centsOf = (nth) => 1000 + nth,
) {
  let isDown = true;
  const tool = defineTool({
    name: 'refund',
    run(input, { key }) {
      if (!isDown || Number(input.order.slice(4)) % 2 === 0) provider.pay(key, input);
      if (isDown) throw new Error('timed out');
      return { ...input, receipt: provider.refunds.at(-1).id, status: 'succeeded' };
    },
  });
  const refund = defineWorkflow({ name: 'pay_back', run: (context, input) => context.tool(tool, input) });
  const app = harness(server).appOf({ tools: [tool], workflows: [refund] });
  const inputs = Array.from({ length: orders }, (_, nth) => ({ order: `ORD-${nth}`, cents: centsOf(nth) }));
  const runs = await Promise.all(inputs.map(async (input) => (await app.run(refund, input)).run));
  isDown = false;
  return {
    app,
    runs,
    /** How many times each order has been paid. */
    payments: () =>
      inputs.map(({ order }) => provider.refunds.filter(({ metadata }) => metadata.order === order).length),
  };
}
