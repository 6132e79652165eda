/** The on-call operator's job, from setting up the page to the agent going on. */
import { expect } from '@playwright/test';
import { addReceiver } from '@/test/receiver';
import { refundDesk, TOOLS_DIR } from '@/test/refund-desk/agent';
import { invoke } from '@/test/scripted-agent';
import { PASSWORD } from '@/test/server';
import { confirmRefund } from './confirm-refund';
import { test } from './fixtures';
import { expectSoundEverywhere } from './looks';

test.use({ serverOptions: { tools: [TOOLS_DIR] }, viewport: { width: 375, height: 667 } });

test('from a page on a phone, signed out, to the receipt', async ({ server, page }) => {
  const pager = await addReceiver(server, { format: 'pagerduty', routingKey: 'a'.repeat(32) });
  const { email } = await server.createUser('operator', 'On call');
  const desk = refundDesk();
  const { run } = await invoke(server, desk, 'orders-4400', 'Refund ORD-4400');
  await expect.poll(() => pager.typesAbout(run)).toEqual(['trigger']);
  const { payload, links } = pager.about(run)[0].json;
  expect(payload.summary).toBe('$2,400.00 refund for ORD-4400, unconfirmed');

  await page.goto(links[0].href);
  await page.getByLabel('Email').fill(email);
  await page.getByLabel('Password').fill(PASSWORD);
  await page.getByRole('button', { name: 'Sign in', exact: true }).click();
  await expect(page.getByRole('heading', { name: '$2,400.00 refund for ORD-4400' })).toBeInViewport();
  await expect(page.getByText(/unconfirmed for/i)).toBeInViewport();

  await page.getByRole('radio', { name: /It went through/ }).check();
  await page.getByLabel('Refund id').fill('re_8f2a41');
  await page.reload();
  await expect(page.getByLabel('Refund id')).toHaveValue('re_8f2a41');
  await confirmRefund(page, 're_8f2a41');
  await expect(page.getByRole('main')).toContainText(/waiting for the agent/i);
  await expect.poll(() => pager.typesAbout(run)).toEqual(['trigger', 'resolve']);

  expect((await invoke(server, desk, 'orders-4400', 'Refund ORD-4400')).ended).toBe('answered');
  await expect(page.getByRole('main')).not.toContainText(/waiting for the agent/i);
});

test('an admin adds an endpoint, tests it and sees the delivery', async ({ server, signIn }) => {
  const page = await signIn('admin');
  await page.goto('/settings?tab=alerts');
  await page.getByRole('button', { name: 'New endpoint' }).click();
  await page.getByLabel('Name').fill('Desk');
  await page.getByLabel('URL').fill(`${server.url}/api/no-receiver`);
  await page.getByRole('button', { name: 'Add endpoint' }).click();
  await expect(page.getByRole('dialog')).toContainText('whsec_');
  await page.getByRole('button', { name: 'Done' }).click();
  await page.getByRole('button', { name: 'Send a test to Desk' }).click();
  await expect(page.getByRole('list', { name: 'Endpoints' })).toContainText('Test failed: HTTP 404');
  await expect(page.getByRole('list', { name: 'Deliveries' })).toContainText('Failed');
  await expectSoundEverywhere(page);
});
