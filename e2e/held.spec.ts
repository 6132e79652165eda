/** An operator decides about a held write, from a phone. */
import { expect } from '@playwright/test';
import { test } from '@/e2e/fixtures';
import { expectSoundEverywhere } from '@/e2e/looks';
import { paths } from '@/lib/api/paths';
import { approvalQuestion } from '@/lib/sdk/thread/approvals';
import { caseOf, drive, PAYMENT_TOOLS, paid } from '@/test/payments';

test.use({ serverOptions: { tools: PAYMENT_TOOLS }, viewport: { width: 375, height: 800 } });

async function askedTwice(server) {
  const input = { order: 'ORD-4400', cents: 4200, reason: 'The parcel arrived broken' };
  const [email, chat] = [await drive(server, { name: 'email-118' }), await drive(server, { name: 'chat-2041' })];
  await email.call('refund', input);
  await email.release();
  const again = { ...input, reason: 'It came damaged, says the customer' };
  await chat.begin('refund', again);
  return { chat, again };
}

async function decide(page, choice) {
  await page.getByLabel(choice).check();
  await page.getByLabel('Why?').fill('Asked the customer');
  await page.getByRole('button', { name: 'Review' }).click();
}

test('the inbox leads to both writes side by side, and "the same" gives the agent the earlier result', async ({
  server,
  signIn,
}) => {
  const { chat } = await askedTwice(server);
  const page = await signIn('operator');
  await page.goto(paths.inbox());
  await page.getByRole('region', { name: 'Held before sending' }).getByRole('link').click();
  await expect(page.getByText('It has not been sent.')).toBeVisible();
  await expect(page.getByRole('region', { name: 'Side by side' })).toContainText(
    /Order · same.*Amount · same.*differs.*damaged.*broken/,
  );
  await expect(page.getByText('Do not send it again')).toHaveCount(0);
  await expectSoundEverywhere(page);

  await decide(page, 'It is the same write');
  await page.getByRole('button', { name: 'Confirm' }).click();
  await expect(page.getByRole('region', { name: 'Receipt' })).toContainText('is the same as the earlier write');
  expect((await chat.events())[2].payload.output.receipt).toBe('re_1');
  expect((await server.request('GET', `/api/runs/${chat.id}`)).json.headline.write.standing).toBe('same');
});

test('a write that is let through reads as not sent until the agent sends it', async ({ server, signIn }) => {
  const { chat, again } = await askedTwice(server);
  const page = await signIn('operator');
  await page.goto(paths.resolve(chat.id, 1));
  await decide(page, 'It is a new write');
  await page.getByRole('button', { name: 'Confirm' }).click();
  await expect(page.getByText('Recorded, waiting for the agent to send it')).toBeVisible();
  await (await drive(server, { id: chat.id })).call('refund', again, paid(again, 're_2'));
  await expect(page.getByText('It was held, and then let through')).toBeVisible();
  await expect(page.getByRole('region', { name: 'Receipt' })).toContainText('re_2');
});

test('a tab that is behind a colleague’s refusal sends nothing', async ({ server, signIn }) => {
  const { chat } = await askedTwice(server);
  const page = await signIn('operator');
  await page.route('**/api/live*', (route) => route.abort());
  await page.goto(paths.resolve(chat.id, 1));
  await decide(page, 'It is a new write');
  await caseOf(server, chat.id, 1).act('resolve', { verdict: 'refuse' });
  await page.getByRole('button', { name: 'Confirm' }).click();
  await expect(page.getByText('This was settled while you were working on it')).toBeVisible();
  await expect(page.getByRole('region', { name: 'Receipt' })).toContainText('must not be made');
});

test('an agent’s request for approval shows its amount in the inbox, and is answered there', async ({
  server,
  signIn,
}) => {
  const run = await drive(server, { name: 'ticket-3000' });
  await run.model('first');
  await run.append('Suspended', approvalQuestion([{ name: 'refund', input: { order: 'ORD-3000', cents: 300_000 } }]));
  await run.release();
  const page = await signIn('operator');
  await page.goto('/inbox');
  await page.getByRole('link', { name: /Approve: \$3,000.00 refund for ORD-3000/ }).click();
  await expect(page.getByRole('figure', { name: 'refund' })).toContainText('ORD-3000');
  await page.getByLabel('Let the agent go ahead').selectOption('Yes');
  await page.getByRole('button', { name: 'Review' }).click();
  await page.getByRole('button', { name: 'Confirm' }).click();
  await expect(page.getByRole('region', { name: 'Receipt' })).toBeVisible();
  expect((await run.events()).at(-1)).toMatchObject({ kind: 'Resumed', payload: { input: { approved: true } } });
});
