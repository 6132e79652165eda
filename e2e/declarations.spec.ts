import { expect } from '@playwright/test';
import { defineTool, defineWorkflow } from '@/lib/sdk/workflow';
import { harness } from '@/test/workflows';
import { test } from './fixtures';
import { expectSoundEverywhere } from './looks';

const REFUND = `name = "refund"
effect = "write"
trust_completion = true
identity = ["order", "cents"]
declined = ["^card_declined", "(?i)already refunded"]
input_schema = {}
output_schema = {}
console.mask = ["payee.iban", "emial"]`;

test.use({ serverOptions: { tools: { 'refund.toml': REFUND } } });

function runRefunds(server) {
  const refund = defineTool({ name: 'refund', run: () => ({}) });
  const input = (order) => ({ order, cents: 100, payee: { iban: 'DE02120300' } });
  const refunds = defineWorkflow({
    name: 'refunds',
    run: (context) => context.parallel(['ORD-1', 'ORD-2'].map((order) => (each) => each.tool(refund, input(order)))),
  });
  return harness(server)
    .appOf({ tools: [refund], workflows: [refunds] })
    .run(refunds);
}

test('Settings shows a write’s rules, and the masked name that nothing has held', async ({ server, signIn }) => {
  const { run } = await runRefunds(server);
  await server.request('GET', `/api/runs/${run}`);
  const page = await signIn('admin');
  await page.goto('/settings?tab=tools');
  await expect(page.getByText('1 masked name never seen in a payload')).toBeVisible();
  await page.getByRole('button', { name: /^refund/ }).click();
  for (const text of ['Equal in order and cents', 'It waits for a person', 'payee.iban, emial (never seen)'])
    await expect(page.getByText(text)).toBeVisible();
  await expectSoundEverywhere(page);
});

test('a search leads from a branch to its workflow, which is counted and erased whole', async ({ server, signIn }) => {
  await runRefunds(server);
  await expect.poll(async () => (await harness(server).get('/api/runs?q=ORD-2')).runs.length).toBe(1);
  const page = await signIn('admin');
  await page.goto('/runs?q=ORD-2');
  await expectSoundEverywhere(page);
  await page.getByRole('link', { name: 'In the workflow refunds' }).click();
  await expect(page.getByText('2, branches included')).toBeVisible();
  await page.getByRole('button', { name: 'More' }).click();
  await page.getByRole('button', { name: 'Erase this run' }).click();
  await expect(page.getByRole('dialog', { name: 'Erase the whole workflow?' })).toContainText('3 runs');
  await expectSoundEverywhere(page);
});
