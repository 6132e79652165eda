/** An outage of the provider leaves 60 refunds unknown, half of them paid. */
import { expect } from '@playwright/test';
import { startWorker } from '@/lib/sdk/workflow';
import { causeOutage, outageTools } from '@/test/outage';
import { PROVIDER_KEY, startProvider } from '@/test/provider';
import { addReceiver } from '@/test/receiver';
import { test } from './fixtures';

const provider = await startProvider();
test.use({ serverOptions: { tools: outageTools(provider), env: { PROVIDER_KEY } } });

test('one case takes three taps from its alert on a phone, and the rest four clicks, with each refund paid once', async ({
  server,
  signIn,
}) => {
  const hook = await addReceiver(server);
  const { app, runs, payments } = await causeOutage(server, provider, 60);
  const worker = await startWorker(app);
  const page = await signIn('operator');

  await page.setViewportSize({ width: 375, height: 700 });
  await expect.poll(() => hook.about(runs[0]).length).toBe(1);
  await page.goto(hook.about(runs[0])[0].json.data.url);
  await expect(page.getByRole('button', { name: 'Review: it went through' })).toBeInViewport();
  await page.getByRole('button', { name: 'Review: it went through' }).click();
  await page.getByRole('button', { name: 'Confirm', exact: true }).click();
  await expect(page.getByRole('region', { name: 'Receipt' })).toContainText('The provider’s lookup');
  await expect(page.getByRole('link', { name: 'Next' })).toHaveAttribute('href', /resolve/);

  await page.setViewportSize({ width: 1440, height: 900 });
  await page.goto('/inbox');
  await expect(page.getByRole('heading', { name: /Unconfirmed writes/ })).toContainText('59 · $607.70');
  await expect(page.getByText('The provider shows no sign that it went through.').first()).toBeVisible();
  await page.getByRole('link', { name: 'Review 29 found at the provider' }).click();
  await page.getByRole('button', { name: 'Confirm 29 writes' }).click();
  await expect(page.getByText('Recorded 29 decisions')).toBeVisible();
  await page.getByRole('link', { name: 'Review 30 not at the provider' }).click();
  await page.getByRole('button', { name: 'Send 30 writes' }).click();
  await expect(page.getByText('Recorded 30 decisions')).toBeVisible();

  await expect
    .poll(async () => (await server.request('GET', '/api/runs')).json.counts.closed, { timeout: 30_000 })
    .toBe(60);
  await worker.stop();
  expect(payments()).toEqual(Array(60).fill(1));

  await page.goto('/tools/refund');
  await page.getByRole('button', { name: 'Pause' }).click();
  await expect(page.getByRole('main')).toContainText(/Paused: every new write is held.*Went through60\$617\.70/);
});
