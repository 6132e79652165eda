import { expect } from '@playwright/test';
import { copyRun } from '@/test/copy-runs';
import { withStore } from '@/test/inspect-store';
import { askDesk, SCENE_TOOLS, startRun } from '@/test/run-scenes';
import { test } from './fixtures';
import { expectSoundEverywhere } from './looks';

test.use({ serverOptions: { tools: SCENE_TOOLS, leaseTtl: 600 } });

const rows = (page) => page.getByRole('list', { name: 'Runs' }).getByRole('listitem');
const DAY_MS = 86_400_000;

test('a support lead finds an order, reads its thread and finishes it', async ({ server, signIn }) => {
  const { run } = await askDesk(server, 'customer-17', 'Refund ORD-1042, it arrived damaged.');
  await askDesk(server, 'customer-17', 'How is ORD-2177 doing?');
  await (await startRun(server, 'mention')).call('fetch', '{"note":"Not the same as ord-1042 was"}');
  const page = await signIn('support');
  await page.goto('/runs');
  const box = page.getByRole('searchbox', { name: 'Search runs' });
  await box.fill('1042');
  await expect(rows(page).locator('mark')).toHaveText(['1042', '1042']);
  await box.fill('100%');
  await expect(page.getByText('No run matches')).toBeVisible();
  await box.fill('ord-1042');
  await expect(page).toHaveURL('/runs?q=ord-1042');
  await expect(rows(page)).toHaveText([
    /customer-17.*\$48\.50 refund.*ORD-1042/,
    /mention.*Not the same as ord-1042 was/,
  ]);
  await expect(page.getByRole('figure', { name: 'Runs by last event' })).toContainText(/2.*In flight.*Idle/);

  await box.press('ArrowDown');
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL(`/runs/${run}/story?seq=2`);
  await expect(page.getByRole('article', { name: 'Turn 1' })).toContainText(
    /Asked.*arrived damaged.*Looked up.*Changed\$48\.50 refund.*AnsweredI have refunded/,
  );
  await expect(page.getByRole('main')).toContainText(/went on after its first turn.*Last call: Look up ORD-2177/);
  await expectSoundEverywhere(page);
  await page.getByRole('link', { name: 'Raw events of step 7' }).click();
  await expect(page.getByRole('figure', { name: 'Output' })).toContainText('refund_id');

  await page.getByRole('button', { name: 'Finish' }).click();
  await expect(page.getByRole('dialog')).toContainText(/no more turns.*ORD-2177 \(Waxed canvas jacket/);
  await page.getByRole('button', { name: 'Finish thread' }).click();
  await expect(page.getByText('Closed', { exact: true })).toBeVisible();
});

test('a support lead finishes 200 stale threads, and the one that woke is skipped', { tag: '@thorough' }, async ({
  server,
  signIn,
}) => {
  const closed = (await askDesk(server, 'closed', 'Where is ORD-5126?')).run;
  await server.request('POST', `/v1/runs/${closed}/abandon`);
  const copies = [
    [(await askDesk(server, 'idle', 'Where is ORD-5126?')).run, 'idle', 193],
    [(await askDesk(server, 'parked', 'Refund ORD-4400')).run, 'parked', 4],
    [(await startRun(server, 'running')).id, 'running', 2],
    [closed, 'closed', 1],
  ];
  await withStore(server, async (database) => {
    for (const [run, text, last] of copies) await copyRun(database, run, { last, text, at: Date.now() - 20 * DAY_MS });
  });
  const page = await signIn('support');
  await page.goto('/runs');
  await expect(page.getByRole('figure', { name: 'Tokens' })).toBeVisible();
  await page.getByRole('combobox', { name: 'Idle for' }).selectOption('Idle over 14 days');
  await expect(page).toHaveURL('/runs?idle=14d');
  await expect(page.getByText('200 matches')).toBeVisible();
  await expect(page.getByRole('button', { name: 'Idle 193' })).toBeVisible();
  await page.getByRole('button', { name: 'Finish all matches' }).click();

  const groups = page.getByRole('group', { name: 'Outcomes' }).getByRole('button');
  await expect(groups).toHaveText(['193 can finish', '4 have an open write', '2 are running', '1 is already closed']);
  const woken = (await rows(page).first().getByRole('link').getAttribute('href')).split('/').pop();
  await page.getByRole('button', { name: '4 have an open write' }).click();
  await expect(rows(page)).toHaveText(Array(4).fill(/\$2,400\.00 refund/));
  await expectSoundEverywhere(page);

  await server.request('POST', '/v1/client-runs', { body: { run_id: woken } });
  await page.getByLabel('Reason').fill('No reply in two weeks');
  await page.getByRole('button', { name: 'Finish 193 threads' }).click();
  await expect(page.getByRole('heading', { name: 'Finishing threads' })).toBeVisible();
  await page.goto('/runs/batches');
  await page.getByRole('link', { name: /No reply in two weeks.*192 finished, 1 woke/ }).click();
  await expect(page.getByText('Finished 192 threads')).toBeVisible();
  await page.getByRole('button', { name: '1 woke and was skipped' }).click();
  await expect(rows(page)).toHaveText([/idle193.*In flight/]);
});

test.describe('in Tokyo', () => {
  test.use({ timezoneId: 'Asia/Tokyo' });

  test('a date and a tool filter the list, and the keys lead from any page to a run', async ({ server, signIn }) => {
    const { run } = await askDesk(server, 'sheets', 'Where is ORD-5126?');
    await withStore(server, (database) =>
      copyRun(database, run, { last: 2, text: 'sheets', at: Date.parse('2026-03-01T08:00Z'), every: DAY_MS / 6 }),
    );
    await (await startRun(server, 'other')).call('send', '"\\u9000\\u6b3e"');
    const page = await signIn('auditor');
    await page.goto('/runs');
    await page.getByRole('combobox', { name: 'Tool' }).selectOption('send (1)');
    await expect(rows(page)).toHaveText([/other/]);
    await expect(page.getByRole('button', { name: 'Finish all matches' })).toHaveCount(0);
    await page.getByRole('button', { name: 'Clear' }).click();
    await page.getByLabel('To', { exact: true }).fill('2026-03-01');
    await expect(rows(page)).toHaveText([/sheets1/]);
    await expect(page).toHaveURL('/runs?to=2026-03-01T15:00:00.000Z');

    await page.getByRole('heading', { name: 'Runs' }).click();
    await page.keyboard.type('gi');
    await expect(page).toHaveURL('/inbox');
    await page.keyboard.press('?');
    await expect(page.getByRole('dialog', { name: 'Keyboard shortcuts' })).toContainText('Next or previous failure');
    await expectSoundEverywhere(page);
    await page.keyboard.press('Escape');
    await page.keyboard.press('Control+k');
    await expect(page.getByRole('option').first()).toContainText('other');
    await expectSoundEverywhere(page);
    await page.keyboard.type('5126');
    await page.keyboard.press('Enter');
    await expect(page).toHaveURL(`/runs/${run}/story?seq=1`);
    await expect(page.getByRole('link', { name: 'Raw events of step 1' })).toBeFocused();
    await page.keyboard.press('3');
    await expect(page.getByRole('table').getByRole('row').nth(2)).toContainText(/Look up ORD-5126.*Live/);
    await expectSoundEverywhere(page);
  });
});
