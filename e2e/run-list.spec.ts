import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { askDesk, divergedRun, SCENE_TOOLS, startRun } from '@/test/run-scenes';
import { test } from './fixtures';
import { expectSoundEverywhere } from './looks';

test.use({ serverOptions: { tools: SCENE_TOOLS } });

const rows = (page) => page.getByRole('list', { name: 'Runs' }).getByRole('listitem');

test('runs appear as they are recorded, in business terms, and filter by state', async ({ server, signIn }) => {
  const page = await signIn('support');
  await page.goto('/runs');
  await expect(page.getByText('No runs yet')).toBeVisible();

  await divergedRun(server, 'skillet');
  await askDesk(server, 'table', 'Refund ORD-4400');
  await expect(rows(page)).toHaveText([
    /table.*\$2,400\.00 refund for ORD-4400, unconfirmed for.*Parked/,
    /skillet.*\$64\.00 refund.*Idle.*Diverged/,
  ]);
  await expectSoundEverywhere(page);

  await page.getByRole('button', { name: 'Parked 1' }).click();
  await expect(page).toHaveURL('/runs?state=parked');
  await expect(rows(page)).toHaveCount(1);
  await rows(page).getByRole('link').click();
  await expect(page.getByRole('heading', { name: 'table' })).toBeVisible();
  await expect(page.getByRole('link', { name: 'Resolve' })).toHaveCount(0);

  await server.request('POST', `/v1${new URL(page.url()).pathname}/abandon`, { body: { reason: 'Lost' } });
  await expect(page.getByText('Closed · abandoned')).toBeVisible();
  await page.goBack();
  await expect(page.getByText('No run is parked')).toBeVisible();
  await page.getByRole('button', { name: 'All', exact: true }).click();
  await expect(rows(page).first()).toContainText('outcome unknown');
});

test('the page of older runs has an address', async ({ server, signIn }) => {
  for (let count = 0; count < 52; count++) await startRun(server, `run-${count}`);
  const page = await signIn('auditor');
  // As on a slow line, the button is drawn well before its scripts come.
  const late = sleep(1000);
  await page.route('**/_next/**/*.js', (route) => late.then(() => route.continue()));
  await page.goto('/runs', { waitUntil: 'commit' });
  await page.getByRole('button', { name: 'Older' }).click();
  await expect(page).toHaveURL(/cursor=/);
  await page.reload();
  await expect(rows(page)).toHaveText([/run-1/, /run-0/]);
  await page.getByRole('button', { name: 'Newest' }).click();
  await expect(rows(page)).toHaveCount(50);
});

test('a bad filter and a lost server are errors, never an empty list', async ({ server, signIn }) => {
  const page = await signIn('operator');
  await page.goto('/runs?state=stuck');
  await expect(page.getByRole('main').getByRole('alert')).toContainText('“state” must be one of');
  await page.getByRole('button', { name: 'All', exact: true }).click();
  await expect(page.getByText('No runs yet')).toBeVisible();

  await server.kill();
  await expect(page.getByRole('main').getByRole('alert')).toContainText(/Could not refresh the runs.*Last loaded/);
  await expect(page.getByText('No runs yet')).toBeHidden();
  await server.restart();
  await startRun(server, 'after-restart');
  await expect(rows(page)).toHaveText([/after-restart/]);
});

test.describe('in Tokyo', () => {
  test.use({ timezoneId: 'Asia/Tokyo' });

  test('one labelled zone and the theme are chosen once, for every page', async ({ server, signIn }) => {
    const { id } = await startRun(server, 'zones');
    const page = await signIn('operator');
    await page.goto('/runs');
    await expect(rows(page).locator('time')).toHaveAttribute('title', /GMT\+9$/);
    await page.getByRole('button', { name: 'Times are in GMT+9' }).click();
    await page.getByRole('radio', { name: 'UTC' }).check();
    await page.getByRole('radio', { name: 'Dark' }).check();
    await page.goto(`/runs/${id}?seq=0`);
    await expect(page.getByRole('link', { name: 'Run started' })).toBeFocused();
    await expect(page.getByRole('complementary').locator('time')).toHaveText(/ UTC$/);
    await expect(page.locator('body')).not.toContainText('GMT');
    await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark');
  });
});
