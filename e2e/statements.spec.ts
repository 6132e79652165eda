/** An operator maps a provider's statement, reads its totals, and clears its exceptions. */
import { expect } from '@playwright/test';
import { caseOf, drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { test } from './fixtures';

test.use({ serverOptions: { tools: PAYMENT_TOOLS } });

test('a statement is mapped once, ties out, and stays in the inbox until it is explained', async ({
  server,
  signIn,
}) => {
  const run = await drive(server, { name: 'orders-1' });
  for (const nth of [1, 2, 3]) {
    const input = { order: `ORD-${nth}`, cents: nth * 62_500 };
    await run.call('refund', input, paid(input, `re_${nth}`));
  }
  const parked = await park(server, { order: 'ORD-4', cents: 4000 }, 'refund');
  const { idempotency_key: key } = (await parked.events()).at(-1).payload;
  const rows = ['re_1;625,00;', 're_2;1.250,00;', `re_4;40,00;${key}`, '<b>re_9</b>;1.875,00;'];
  const text = [
    'Refund;Value;Key;Currency;Booked',
    ...rows.map((row) => `${row};USD;${new Date().toISOString()}`),
  ].join('\n');
  const page = await signIn('operator');
  const press = (name: string) => page.getByRole('button', { name, exact: true }).first().click();
  async function load() {
    await expect(page.getByLabel('Statement, in CSV or XLSX')).toBeEnabled();
    await page
      .getByLabel('Statement, in CSV or XLSX')
      .setInputFiles({ name: 'january.csv', mimeType: 'text/csv', buffer: Buffer.from(text) });
    await press('Reconcile');
  }

  await page.goto('/tools/refund');
  await page.getByRole('link', { name: 'Reconcile', exact: true }).click();
  await load();
  for (const [label, column] of Object.entries({
    'Provider’s id': 'Refund',
    Amount: 'Value',
    Time: 'Booked',
    Reference: 'Key',
  }))
    await page.getByLabel(label, { exact: true }).selectOption(column);
  await press('Reconcile');
  await expect(page.getByText('2 payments matched, and 3 exceptions')).toBeVisible();
  await expect(page.getByRole('row', { name: /^Total/ })).toContainText(/\$3,790\.00.*\$3,750\.00.*\$40\.00/);
  await expect(page.getByText('<b>re_9</b>')).toBeVisible();

  await page.getByRole('link', { name: 'Open case' }).click();
  await expect(page.getByText('lists this write as paid: $40.00 as re_4')).toBeVisible();

  await page.goto('/reconcile?tool=refund');
  await load();
  await expect(page.getByText('This file was loaded before')).toBeVisible();

  await caseOf(server, parked.id, 3).confirm(paid(parked.input, 're_4'));
  await page.goto('/audit?tab=writes');
  await expect(page.getByRole('list', { name: 'Writes' }).getByRole('listitem')).toHaveCount(4);

  await page.goto('/inbox');
  for (const left of [2, 1]) {
    await expect(page.getByRole('region', { name: 'Statement exceptions' }).getByRole('listitem')).toHaveCount(left);
    await expect(page.getByText('Nothing needs a person')).toBeHidden();
    await press('Explain');
    await page.getByLabel('What did you find?').fill('The provider gave it a new id');
    await press('Remove from the inbox');
  }
  await expect(page.getByText('Nothing needs a person')).toBeVisible();
});
