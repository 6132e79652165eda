import { expect } from '@playwright/test';
import { PAYMENT_TOOLS, park } from '@/test/payments';
import { test } from './fixtures';

test.use({ serverOptions: { tools: PAYMENT_TOOLS } });

test('projects appear with the second one, and a new limit reaches an open tab', async ({ server, signIn }) => {
  const first = await park(server);
  const page = await signIn('admin');
  const other = await server.createUser('operator', 'Other');
  for (const path of ['/runs', '/inbox', `/runs/${first.id}`, '/settings?tab=data']) {
    await page.goto(path);
    await expect(page.getByRole('heading', { level: 1 })).toBeVisible();
    await expect(page.getByLabel('Project')).toHaveCount(0);
  }

  const token = await server.createToken('agent', 'Billing desk', 'billing');
  await park({ ...server, token }, { order: 'ORD-5500', cents: 100 });
  await page.goto('/runs');
  const rows = page.getByRole('list', { name: 'Runs' }).getByRole('listitem');
  await expect(rows).toHaveText([/orders-5500.*billing/, /orders-4400.*default/]);
  await page.getByRole('combobox', { name: 'Project' }).selectOption('billing');
  await expect(rows).toHaveText([/orders-5500/]);

  await page.goto('/settings?tab=people');
  await page.getByRole('button', { name: 'Manage Other' }).click();
  await page.getByRole('button', { name: 'Change projects' }).click();
  await page.getByRole('checkbox', { name: 'billing' }).check();
  await page.getByRole('button', { name: 'Change projects' }).click();
  await expect(page.getByRole('listitem').filter({ hasText: 'Other' })).toContainText('billing');
  expect((await server.request('GET', '/api/me', other)).json.projects).toEqual(['billing']);

  await signIn('operator');
  const feed = page.waitForResponse(/\/api\/live/);
  await page.goto(`/runs/${first.id}`);
  await feed;
  const { id } = await (await page.request.get('/api/me')).json();
  await server.request('PATCH', `/api/people/${id}`, { body: { projects: ['billing'] } });
  await expect(page.getByText('ORD-4400')).toHaveCount(0);
  await page.goto('/inbox');
  await expect(page.getByRole('main').getByRole('listitem')).toHaveText([/ORD-5500/]);
});
