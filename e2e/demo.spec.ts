import { expect, test } from '@playwright/test';
import { endProcess, launch } from '@/test/server';
import { confirmRefund } from './confirm-refund';
import { waitingForHydration } from './fixtures';

test('a newcomer opens the demo, resolves the refund and sees the agent go on', async ({ page }) => {
  await waitingForHydration(page);
  const demo = await launch(['demo', '--port', '0']);
  try {
    await page.goto(demo.url);
    await page.getByRole('button', { name: /Sign in as operator/ }).click();
    await expect(page).toHaveURL(`${demo.url}/inbox`);
    await expect(page.getByRole('heading', { name: /Held before sending/ })).toBeVisible();
    await expect(page.getByRole('link', { name: /\$33\.00 refund for ORD-5150/ })).toBeVisible();
    await page.getByRole('link', { name: /\$2,400\.00 refund for ORD-4400/ }).click();
    await confirmRefund(page, 're_from_provider');

    await page.getByRole('link', { name: 'cracked-table' }).click();
    await expect(page.getByText('the provider has it as re_from_provider').first()).toBeVisible();
  } finally {
    await endProcess(demo.child, 'SIGTERM');
  }
});
