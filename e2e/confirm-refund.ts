import { expect, type Page } from '@playwright/test';

/** From the resolve page of one of the refund desk's refunds to its receipt. */
export async function confirmRefund(page: Page, refundId: string) {
  await page.getByRole('radio', { name: /It went through/ }).check();
  await page.getByLabel('Refund id').fill(refundId);
  await page.getByLabel('Where did you look?').fill('The provider’s dashboard');
  await page.getByRole('button', { name: 'Review' }).click();
  await page.getByRole('button', { name: /Confirm/ }).click();
  await expect(page.getByRole('region', { name: 'Receipt' })).toContainText(refundId);
}
