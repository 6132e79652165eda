/** On a phone, what became of an action is on screen, whatever a colleague or the network has done meanwhile. */
import { expect, type Page } from '@playwright/test';
import { caseOf, drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { test } from './fixtures';

test.use({ serverOptions: { tools: PAYMENT_TOOLS }, viewport: { width: 375, height: 667 } });

const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const lastAction = (page: Page) => page.getByRole('region', { name: 'Your last action' });

async function reviewDenial(page: Page) {
  await page.getByLabel('It did not').check();
  await page.getByLabel('Record that it failed').check();
  await page.getByLabel('Where did you look?').fill('The bank');
  await button(page, 'Review').click();
}

test('a colleague’s work is shown before a tap, or in answer to it', async ({ server, signIn }) => {
  const ben = await server.createUser('operator', 'Ben');
  const page = await signIn('operator', 'Ana');

  const live = await park(server, { order: 'ORD-1', cents: 900_000 });
  await page.goto(`/runs/${live.id}/resolve/3`);
  await reviewDenial(page);
  await caseOf(server, live.id, 3, ben).confirm(paid(live.input));
  await expect(button(page, 'Approve and record')).toBeDisabled();
  await expect(page.getByText('Ben got there first')).toBeInViewport();
  await button(page, 'I have read this').click();
  await button(page, 'Approve and record').click();
  await expect(lastAction(page).getByText('Your decision is recorded.')).toBeInViewport();
  await expect(page.getByText('Recorded, waiting for the agent')).toBeInViewport();

  await page.route('**/api/live*', (route) => route.abort());
  const asking = await drive(server, { thread: false });
  await asking.append('Suspended', { reason: 'Ship it?', input_schema: { properties: { ok: { type: 'boolean' } } } });
  await page.goto(`/runs/${asking.id}/resolve/1`);
  await page.getByLabel(/^Ok/).selectOption('No');
  await button(page, 'Review').click();
  await expect(button(page, 'Confirm')).toBeVisible();
  // The colleague gets in while the request is on its way.
  const overtake = (path: RegExp, act: () => Promise<unknown>) =>
    page.route(path, (route) => act().then(() => route.continue()), { times: 1 });
  await overtake(/answer$/, () => caseOf(server, asking.id, 1, ben).act('answer', { input: '{"ok":true}' }));
  await button(page, 'Confirm').click();
  await expect(lastAction(page).getByText('Ben has already settled this')).toBeInViewport();
  await expect(page.getByText('Your draft was not recorded.')).toBeInViewport();

  const ended = await park(server, { order: 'ORD-2', cents: 100 });
  await page.goto(`/runs/${ended.id}`);
  await button(page, 'Abandon').click();
  await page.getByLabel('Reason').fill('Mine');
  await overtake(/abandon$/, () =>
    server.request('POST', `/v1/runs/${ended.id}/abandon`, { body: { reason: 'Theirs' } }),
  );
  await button(page, 'Abandon run').click();
  await expect(button(page, 'Abandon')).toHaveCount(0);
  await expect(page.getByRole('dialog').getByText(/Nothing was recorded.*abandoned the run.*Theirs/)).toBeInViewport();
});

test('a lost or hanging request says so, and a write’s story follows it', async ({ server, signIn }) => {
  const input = { order: 'ORD-3', cents: 100 };
  const earlier = await drive(server, { name: 'earlier' });
  await earlier.call('pay', input);
  await caseOf(server, earlier.id, 1).act('notes', { kind: 'correction', text: 'Never paid' });
  const run = await drive(server, { name: `a-thread-with-a-long-name-${'x'.repeat(40)}` });
  await run.begin('pay_large', input);
  await run.complete(paid(input, 're_claimed'));
  await run.release();
  const page = await signIn('operator');
  await page.clock.install();
  await page.goto(`/runs/${run.id}/resolve/1`);
  await expect(page.getByRole('main')).toContainText(/Other writes with the same order.*Corrected.*Never paid/);

  await page.route(/notes$/, (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button(page, 'Add a note').click();
  await page.getByRole('textbox', { name: 'Note' }).fill('First words');
  await button(page, 'Save note').click();
  await expect(page.getByText('It may or may not have been recorded.')).toBeInViewport();
  await page.getByRole('textbox', { name: 'Note' }).fill('Edited words');
  await button(page, 'Save note').click();
  await expect(page.getByRole('dialog')).toHaveCount(0);
  await expect(page.getByRole('region', { name: 'Notes' })).toContainText('Edited words');

  await reviewDenial(page);
  await expect(page.getByRole('region', { name: 'Review' })).toContainText(/reported that it went through.*re_claimed/);
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  await page.route(/resolve$/, (route) => held.then(() => route.continue()));
  await button(page, 'Confirm').click();
  await page.clock.fastForward(4000);
  await expect(page.getByText('we do not know yet whether it was recorded')).toBeInViewport();
  release();
  await expect(lastAction(page).getByText('Your decision is recorded.')).toBeInViewport();

  await page.keyboard.press('Control+k');
  await expect(page.getByRole('option').getByText('failed', { exact: true })).toBeInViewport({ ratio: 1 });
  for (const tab of ['attempts', 'graph']) {
    await page.goto(`/runs/${earlier.id}/${tab}`);
    await expect(page.getByRole('main').getByText('Corrected')).toHaveCount(2);
  }
});
