/** The manual's recipe for Stripe, as it is printed, with Stripe's own client against localstripe. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import Stripe from 'stripe';
import { expect, onTestFinished, test } from 'vitest';
import { preparePython } from '@/examples/expenses/python';
import { defineTool, defineWorkflow, startWorker } from '@/lib/sdk/workflow';
import { SOON } from '@/test/lived-in-store';
import { caseOf } from '@/test/payments';
import { freePort } from '@/test/postgres';
import { startServer } from '@/test/server';
import { harness } from '@/test/workflows';

const KEY = 'sk_test_for_the_recipe';
/** Its own command would listen on every interface, and keep its data in a shared file. */
const SERVE = `
import sys
from aiohttp import web
from localstripe import resources, server
resources.Store.dump_to_disk = lambda self: None
web.run_app(server.app, host='127.0.0.1', port=int(sys.argv[1]))`;

test('a refund whose answer was lost settles itself, and one that never arrived waits for a person', async () => {
  const port = await freePort();
  const local = spawn(preparePython('test/stripe'), ['-u', '-c', SERVE, `${port}`], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void local.kill());
  await once(local.stdout, 'data');
  const stripe = new Stripe(KEY, { host: '127.0.0.1', port, protocol: 'http', telemetry: false });
  const [, printed] = /```toml\n(name = "stripe_refund".*?)```/s.exec(
    readFileSync('docs/reference/lookups.md', 'utf8'),
  );
  const recipe = `${printed.replace('https://api.stripe.com', `http://127.0.0.1:${port}`)}absent_after_seconds = 0`;
  expect(recipe).not.toContain('stripe.com');
  const server = await startServer('postgres', { tools: { 'refund.toml': recipe }, env: { STRIPE_READ_KEY: KEY } });
  onTestFinished(server.kill);

  async function charge(currency) {
    const { id: source } = await stripe.paymentMethods.create({
      type: 'card',
      card: { number: '4242424242424242', exp_month: 12, exp_year: 2099, cvc: '123' },
    });
    return (await stripe.charges.create({ amount: 500_000, currency, source })).id;
  }
  const [paid, lost] = [await charge('isk'), await charge('usd')];
  await stripe.refunds.create({ charge: lost, amount: 100, metadata: { drydock_key: 'another write’s' } });
  const tool = defineTool({
    name: 'stripe_refund',
    async run({ charge, amount }, { key }) {
      if (charge === paid)
        await stripe.refunds.create({ charge, amount, metadata: { drydock_key: key } }, { idempotencyKey: key });
      throw new Error('Request aborted due to timeout being reached');
    },
  });
  const refund = defineWorkflow({ name: 'refund', run: (context, input) => context.tool(tool, input) });
  const { appOf, get, log } = harness(server);
  const app = appOf({ tools: [tool], workflows: [refund] });
  const { run: first } = await app.run(refund, { charge: paid, amount: 120_000, currency: 'isk' });
  const { run: second } = await app.run(refund, { charge: lost, amount: 4200, currency: 'usd' });
  const worker = await startWorker(app);
  onTestFinished(worker.stop);

  await expect.poll(async () => (await get(`/api/runs/${first}`)).status, SOON).toBe('completed');
  const { data } = await stripe.refunds.list({ charge: paid });
  expect([data.length, (await log(first)).at(-1).output.id]).toEqual([1, data[0].id]);
  expect((await caseOf(server, first, 1).view()).summary).toMatch(/^ISK\s1,200 refund/);
  await expect
    .poll(() => caseOf(server, second, 1).view(), SOON)
    .toMatchObject({ open: true, lookup: { answer: { finding: 'not_found' } } });
}, 120_000);
