/** What was written is read whole, in its place, and the figures around it agree. */
import { expect } from '@playwright/test';
import { caseOf, drive, PAYMENT_TOOLS, park } from '@/test/payments';
import { SCENE_TOOLS, startRun } from '@/test/run-scenes';
import { test } from './fixtures';

const BARE = 'name = "bare"\neffect = "write"\ninput_schema = {}\n';
test.use({ serverOptions: { tools: { ...PAYMENT_TOOLS, ...SCENE_TOOLS, 'bare.toml': BARE } } });

const press = (page, name) => page.getByRole('button', { name, exact: true }).click();

test('a story, a payload, a long question and a failure are shown as they were meant', async ({ server, signIn }) => {
  const run = await startRun(server, 'reading');
  const messages = ['It broke.', `${'Long story. '.repeat(400)}Refund the quince.`].map((content) => ({
    role: 'user',
    content,
  }));
  const reply =
    'We **refunded** it:\n\n- [the receipt](https://pay.example/1)\n- ![x](https://spy.example/x.png) <b>raw</b>\n\n| Item | Sum |\n|---|---|\n| Pan | $42 |';
  const content = [reply.slice(0, 7), reply.slice(7)].map((text) => ({ type: 'text', text }));
  await run.think({ content }, { drydock: { question: messages.map(({ content }) => content).join('\n\n') } });
  await run.call('fetch', '{"שם":"דנה","id":"OR\\u200dD"}');
  await run.release();
  const page = await signIn('operator');
  await page.goto(`/runs/${run.id}/story`);
  const story = page.getByRole('main');
  await expect(story.locator('strong')).toHaveText('refunded');
  await expect(story).toContainText(/the receipt \(https:\/\/pay.example\/1\).*<b>raw<\/b>/s);
  await expect(story.locator('img, b')).toHaveCount(0);
  await story.getByRole('button', { name: /show more/ }).click();
  await expect(story).toContainText(/It broke\..*Refund the quince\./s);

  await page.goto(`/runs/${run.id}?seq=3`);
  const input = page.getByRole('figure', { name: 'Input' });
  await expect(input).toContainText('OR\\u200dD');
  const [key, value] = await Promise.all(
    ['שם', 'דנה'].map((text) => input.getByText(text, { exact: true }).boundingBox()),
  );
  expect(key.x).toBeLessThan(value.x);

  const asking = await drive(server, { thread: false });
  await asking.append('Suspended', {
    reason: `${'Pay this claim? '.repeat(20)}FLAGGED FOR FRAUD`,
    input_schema: { type: 'boolean' },
  });
  await page.goto(`/runs/${asking.id}/resolve/1`);
  await expect(page.getByRole('region', { name: 'Question' })).toContainText('FLAGGED FOR FRAUD');

  const bare = await park(server, undefined, 'bare');
  await page.goto(`/runs/${bare.id}/resolve/3`);
  await page.getByLabel('It went through').check();
  await press(page, 'Edit as JSON');
  await page.getByLabel('Result, as JSON').fill('{"reference": "re_7"}');
  await press(page, 'Use the form');
  await expect(page.getByLabel('Reference (optional)')).toHaveValue('re_7');
  await caseOf(server, bare.id, 3).confirm(undefined, { verdict: 'did_not_happen', output: undefined });
  await expect(page.getByRole('region', { name: 'Receipt' })).toContainText('The agent is told');
  await expect(page.getByRole('main')).not.toContainText('__salvor_error');
});

test('the list’s counts and dates follow what is applied, and finishing warns of a turn that was cut off', async ({
  server,
  signIn,
}) => {
  const cutOff = await drive(server, { name: 'cut-off' });
  await cutOff.model('first');
  await cutOff.release();
  const page = await signIn('support');
  await page.goto('/runs?q=+');
  await expect(page.getByRole('list', { name: 'Runs' })).toContainText('cut-off');
  await expect(page.getByRole('button', { name: /Finish all/ })).toBeHidden();

  await page.goto('/runs?state=idle');
  await expect(page.getByRole('button', { name: 'Parked 0' })).toBeVisible();
  await page.getByLabel('From').fill('2020-01-01');
  await expect(page).toHaveURL(/from=/);
  await expect(page.getByRole('status').filter({ hasText: '1 match' })).toBeVisible();
  await park(server);
  await expect(page.getByRole('button', { name: 'Parked 1' })).toBeVisible();
  await page.goBack();
  await expect(page.getByLabel('From')).toHaveValue('');

  await page.goto(`/runs/${cutOff.id}`);
  await press(page, 'Finish');
  await expect(page.getByRole('dialog')).toContainText('stopped in the middle of a turn');
});
