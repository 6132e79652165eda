import { expect } from '@playwright/test';
import { askDesk, divergedRun, SCENE_TOOLS, startRun } from '@/test/run-scenes';
import { test } from './fixtures';
import { expectSoundEverywhere } from './looks';

test.use({ serverOptions: { tools: SCENE_TOOLS } });

const sideBySide = (page) => page.getByRole('region', { name: 'Steps side by side' });

test('a divergence shows the field that changed and the write that only one side made', async ({ server, signIn }) => {
  const run = await divergedRun(server, 'skillet');
  const page = await signIn('auditor');
  await page.goto(`/runs/${run}`);
  await page.getByRole('link', { name: 'Compare' }).click();
  await expect(page.getByRole('region', { name: 'Recorded path' })).toContainText('$64.00 refund for ORD-2630');
  await expect(page.getByRole('region', { name: 'Later path' })).toContainText('no writes');
  await expect(sideBySide(page)).toContainText(
    /First difference.*content › status: "paid".*content › status: "unknown"/,
  );

  const lookup = sideBySide(page).getByRole('link', { name: 'Look up ORD-2630' });
  await expect(lookup).toBeHidden();
  await page.getByText('2 shared steps').click();
  await expectSoundEverywhere(page);
  await lookup.click();
  await expect(page).toHaveURL(`/runs/${run}?seq=3`);
});

test('without recorded prompts it says so, and still compares the tool calls', async ({ server, signIn }) => {
  const { run } = await askDesk(server, 'orders', 'Refund ORD-1042', { recordPrompts: false });
  const page = await signIn('support');
  await page.goto(`/runs/${run}/forks`);
  await expect(page.getByText('This run has one path')).toBeVisible();

  await askDesk(server, 'orders', 'How is ORD-2177 doing?', { recordPrompts: false });
  await askDesk(server, 'orders', 'How is ORD-5126 doing?', { recordPrompts: false });
  await expect(sideBySide(page)).toContainText('Prompts were not recorded');
  await page.getByRole('button', { name: 'Turn 3' }).click();
  await expect(page).toHaveURL(/branch=17/);
  await page.getByRole('button', { name: 'Differences between steps 3 and 19' }).click();
  await expect(sideBySide(page)).toContainText(/input › order_id: "ORD-1042".*input › order_id: "ORD-5126"/);
  await expect(page.getByRole('main')).not.toContainText('Diverged');
});

test('any two attempts or runs compare word by word, and long lists page', async ({ server, signIn }) => {
  const run = await divergedRun(server, 'skillet');
  await askDesk(server, 'blanket', 'Please refund ORD-3015.');
  const page = await signIn('support');
  await page.goto(`/runs/${run}/forks`);
  await expect(sideBySide(page).locator('del')).toHaveText(['paid']);
  await page.getByRole('combobox', { name: 'Side A' }).selectOption('Attempt 1');
  await page.getByRole('combobox', { name: 'Side B' }).selectOption('Another run…');
  await page.getByRole('option', { name: /blanket/ }).click();
  await expect(page.getByRole('heading', { name: 'Attempt 1 and blanket' })).toBeVisible();
  await page.reload();
  await expect(sideBySide(page).locator('ins')).toHaveText(['3015', '3015']);

  const forky = await startRun(server, 'forky');
  for (let call = 0; call < 54; call++) await forky.call('fetch', `${call}`);
  for (let path = 0; path < 51; path++) {
    await forky.forkAfter('fetch', '0');
    await forky.call('fetch', '"other"');
  }
  await page.goto(`/runs/${forky.id}/forks`);
  await page.getByRole('button', { name: 'Later', exact: true }).click();
  await expect(page.getByText('51 to 53 of 53')).toBeVisible();
  await page.getByRole('button', { name: 'Later paths' }).click();
  await expect(page.getByRole('region', { name: 'Later path' })).toContainText('Attempt 52');
});
