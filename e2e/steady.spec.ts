/** Nothing moves under a reader, and a workflow's pages show its real work. */
import { expect } from '@playwright/test';
import { startWorker } from '@/lib/sdk/workflow';
import { divergedRetry, SCENE_TOOLS, startRun } from '@/test/run-scenes';
import { invoiceRun } from '@/test/workflows';
import { test } from './fixtures';

test.use({ serverOptions: { tools: SCENE_TOOLS } });

const step = (page, seq) => page.locator(`[data-seq="${seq}"]`);

test('the timeline and the graph hold still, and keep the keyboard, as a run goes on', { tag: '@thorough' }, async ({
  server,
  signIn,
  browser,
}) => {
  const page = await signIn('operator');

  await test.step('the server draws each row where the browser leaves it', async () => {
    const { run } = await divergedRetry(server, 'halved');
    const storageState = await page.context().storageState();
    const plain = await (await browser.newContext({ storageState, javaScriptEnabled: false })).newPage();
    for (const [query, seq] of [
      ['', 9],
      ['?seq=21', 21],
    ]) {
      await Promise.all([plain, page].map((each) => each.goto(`${server.url}/runs/${run}${query}`)));
      await expect(page.locator('[data-lane=writes]')).toBeAttached();
      expect(await step(page, seq).boundingBox()).toEqual(await step(plain, seq).boundingBox());
    }
    await plain.close();
  });

  for (const width of [375, 1440]) {
    await test.step(`at ${width} px, a failure, a write, parking and resolving move no row`, async () => {
      await page.setViewportSize({ width, height: 900 });
      const run = await startRun(server, `steady-${width}`);
      await page.goto(`/runs/${run.id}`);
      const before = await step(page, 0).boundingBox();
      await run.begin('send', `{"to":"${'a long way off, '.repeat(9)}${width}"}`);
      await run.fail('The bank said no');
      await expect(page.getByRole('button', { name: 'Next failure' })).toBeEnabled();
      await expect(page.getByText(', failed')).toBeInViewport({ ratio: 1 });
      expect(await step(page, 0).boundingBox()).toEqual(before);
      const refund = { order_id: `ORD-${width}`, amount_cents: 240_000 };
      await run.begin('refund_large', JSON.stringify(refund));
      await run.release();
      await expect(page.getByRole('link', { name: 'Resolve', exact: true })).toBeInViewport();
      expect(await step(page, 0).boundingBox()).toEqual(before);

      await page.getByRole('button', { name: 'Move to the top' }).click();
      const moved = await step(page, 0).boundingBox();
      await server.request('POST', `/v1/runs/${run.id}/abandon`);
      await expect(page.getByText('This run has moved on')).toBeVisible();
      expect(await step(page, 0).boundingBox()).toEqual(moved);
    });
  }

  const run = await startRun(server, 'followed');
  await test.step('following carries the focus, and a key goes on from the newest step', async () => {
    await run.fillTo(100);
    await page.goto(`/runs/${run.id}?seq=20`);
    await expect(step(page, 20)).toBeFocused();
    await page.keyboard.press('l');
    await expect(step(page, 99)).toBeFocused();
    await run.fillTo(242);
    await expect(step(page, 241)).toBeFocused();
    await expect(step(page, 241)).toBeInViewport();
    await page.keyboard.press('k');
    await expect(page).toHaveURL(/seq=240$/);
    await page.getByRole('button', { name: 'Follow' }).click();
    await run.fillTo(250);
    await expect(step(page, 249)).toBeInViewport();
    await page.keyboard.press('k');
    await expect(step(page, 249)).toBeFocused();
  });

  await test.step('a step of the graph stays where it was clicked, and when the selection is cleared', async () => {
    for (let call = 0; call < 42; call++) await run.call('fetch', `{"page":${call}}`);
    await page.goto(`/runs/${run.id}/graph?seq=290`);
    const graph = page.getByRole('region', { name: 'Graph' });
    const node = graph.getByRole('button', { name: 'Step 294' });
    await expect(node).toBeInViewport({ ratio: 1 });
    const before = await node.boundingBox();
    await node.click();
    await expect(node).toHaveAttribute('aria-pressed', 'true');
    expect(await node.boundingBox()).toEqual(before);
    await page.keyboard.press('Escape');
    await expect(node).toHaveAttribute('aria-pressed', 'false');
    expect(await node.boundingBox()).toEqual(before);
  });

  await test.step('the way back to the list keeps its filters', async () => {
    await page.goto('/runs?state=closed');
    await page.getByRole('link', { name: 'steady-375' }).click();
    await page.getByRole('link', { name: /^Attempts/ }).click();
    await page.getByRole('main').getByRole('link', { name: 'Runs', exact: true }).click();
    await expect(page).toHaveURL('/runs?state=closed');
  });
});

test('branches are lanes of the timeline, and forks take none of its room', async ({ server, signIn }) => {
  const { run, app, fork } = await invoiceRun(server);
  const page = await signIn('auditor');
  await page.goto(`/runs/${run}`);
  const steps = page.getByRole('region', { name: 'Steps' });
  await expect(steps).toContainText(/Branch 1: .*north.*Branch 2: .*south.*Branch 3: .*east/);
  const { y } = await steps.boundingBox();
  const forks = [];
  for (let count = 0; count < 6; count++) forks.push(await fork('MapFannedOut'));
  const worker = await startWorker(app);
  await page.reload();
  expect((await steps.boundingBox()).y).toBe(y);
  await expect.poll(async () => (await server.request('GET', `/api/runs/${forks[5]}`)).json.state).toBe('closed');
  await worker.stop();

  await page.getByRole('link', { name: 'Forks 6' }).click();
  await page.getByRole('button', { name: `Fork ${forks[5].slice(0, 8)}` }).click();
  await expect(page).toHaveURL(new RegExp(forks[5]));
  await expect(page.getByRole('region', { name: 'Second side' })).toContainText(/4 writes.*north/);
  await expect(page.getByRole('listitem').filter({ hasText: 'First difference' })).toContainText('filed after');
  await page.getByRole('button', { name: 'Go to the first difference' }).click();
  await expect(page.getByRole('heading', { name: 'First difference' })).toBeInViewport();
});
