/** The auditor's job, and an admin bringing runs in and erasing them. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, type Page } from '@playwright/test';
import { dayAfter, quarterOf } from '@/lib/domain/audit/period';
import { withStore } from '@/test/inspect-store';
import { caseOf, drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';
import { salvorLog, writeSalvorStore } from '@/test/salvor-store';
import { runCli } from '@/test/server';
import { scratchDir } from '@/test/store';
import { test } from './fixtures';
import { expectSoundEverywhere } from './looks';

const tools = { ...PAYMENT_TOOLS, 'pay-large.toml': `${PAYMENT_TOOLS['pay-large.toml']}mask = ["email"]\n` };
test.use({ serverOptions: { tools }, timezoneId: 'Asia/Tokyo' });

const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();

async function download(page: Page, name: string) {
  const [file] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name, exact: true }).click(),
  ]);
  return file.path();
}

test('an auditor samples a quarter, verifies it, and checks the export offline', async ({ server, signIn }) => {
  const dayThen = quarterOf(new Date().toLocaleDateString('sv-SE', { timeZone: 'Asia/Tokyo' }), 1).from;
  const old = salvorLog('orders-old')
    .model('q')
    .write('pay_large', { order: 'ORD-OLD', cents: 12_300 }, {}, { settled_by: 'operator' });
  const envelopes = old.envelopes.map((text) => text.replace('2026-08-30', dayThen));
  await runCli(['import', writeSalvorStore(join(scratchDir(), 'db'), [{ ...old, envelopes }])], {
    DRYDOCK_URL: server.url,
    DRYDOCK_TOKEN: server.token,
  });
  const operator = await server.createUser('operator', 'On call');
  const runs = await Promise.all(
    Array.from({ length: 30 }, (_, nth) => park(server, { order: `ORD-${nth}`, cents: nth ? 100_000 : 600_000 })),
  );
  for (const run of runs)
    await caseOf(server, run.id, 3, operator).confirm(paid(run.input), { overrideReason: 'Nobody answers' });

  const page = await signIn('auditor');
  await page.goto('/audit');
  const population = page.getByRole('region', { name: 'Population' });
  await press(page, 'Last quarter');
  await expect(population).toContainText(`From ${dayThen} 00:00:00 GMT+9`);
  await expect(population).toContainText('1 write settled by a person or a lookup$123.00 USD');
  await expect(page.getByRole('button', { name: 'No named actor 1' })).toBeVisible();

  await page.getByLabel('Last day').fill(dayThen);
  await expect(population).toContainText(`until just before ${dayAfter(dayThen)}`);
  await page.getByLabel('First day').fill(dayAfter(dayThen));
  await expect(page.getByRole('main')).toContainText('The period’s last day is before its start.');
  await expect(population).toBeHidden();

  await press(page, 'This quarter');
  await expect(page.locator('input[type=date]')).toHaveCount(2);
  await expect(population).toContainText('30 writes settled by a person or a lookup$35,000.00 USD');
  await press(page, 'Freeze and sample');
  await page.getByLabel('Seed').fill('walnut');
  await page.getByLabel('Plus all above').fill('5000');
  await press(page, 'Draw the sample');
  const writes = page.getByRole('list', { name: 'Writes' }).locator('summary');
  await expect.poll(() => writes.count()).toBeLessThanOrEqual(26);
  const drawn = await writes.allTextContents();
  expect(drawn.length).toBeGreaterThanOrEqual(25);
  await press(page, 'No second person 1');
  await expect(writes).toHaveCount(1);
  await press(page, 'The sample');
  await expect(writes).toHaveText(drawn);
  await writes.filter({ hasText: '$6,000.00' }).click();
  for (const fact of ['On call (operator)', 'Nobody answers', 'the bank', 'pay_large, ', '"receipt":"re_1"']) {
    await expect(page.locator('details[open]')).toContainText(fact);
  }
  await expectSoundEverywhere(page);

  const sample = page.url();
  await page.goto('/audit?tab=integrity');
  await expect(page.getByText('Not checked')).toBeVisible();
  await press(page, 'Sign one now');
  await expect(page.getByRole('region', { name: 'Checkpoints' })).toContainText('31 runs');
  await press(page, 'Verify now');
  await expect(page.getByText(/Intact: unchanged since the checkpoint of/)).toBeVisible();
  const key = await download(page, 'Public key');

  await signIn('auditor', 'A colleague');
  await page.goto(sample);
  await expect(writes).toHaveText(drawn);
  expect(
    readFileSync(await download(page, 'CSV'), 'utf8')
      .trimEnd()
      .split('\r\n'),
  ).toHaveLength(drawn.length + 1);
  const offline = await runCli(['verify', await download(page, 'Bundle'), '--public-key', key]);
  expect(offline).toMatchObject({ code: 0, stdout: expect.stringContaining(`Checked ${drawn.length} runs`) });
  await page.getByRole('link', { name: 'Actions' }).click();
  await page.getByLabel('Search actions').fill('colleague export');
  await expect(page.getByRole('list', { name: 'Actions' }).getByRole('listitem')).toHaveCount(2);

  await withStore(server, async ({ query }) => {
    await query('alter table events disable trigger user');
    await query(`update events set envelope = replace(envelope, '600000', '60000') where run_id = $1`, [runs[0].id]);
  });
  await page.getByRole('link', { name: 'Verification' }).click();
  await press(page, 'Verify now');
  await page.getByRole('link', { name: `run ${runs[0].id}, seq 3` }).click();
  await expect(page.getByText('This run’s history is broken at seq 3')).toBeVisible();
});

test('an admin uploads a store, reveals a value, erases the run, and sets retention', async ({ server, signIn }) => {
  const input = { order: 'ORD-1', cents: 100, email: 'quillon@example.com' };
  const log = salvorLog('orders-1')
    .model('q')
    .write('pay_large', input, { ok: true })
    .model('q+', `Told ${input.email}.`);
  const path = writeSalvorStore(join(scratchDir(), 'salvor.db'), [log.add('RunCompleted', { output: null })], {
    wal: true,
  });
  const page = await signIn('admin');
  await page.goto('/settings?tab=data');
  await page.getByLabel(/^File/).setInputFiles(path);
  await expect(page.getByRole('button', { name: 'Import', exact: true })).toBeEnabled();
  await page.getByLabel('Its -wal file').setInputFiles(`${path}-wal`);
  await press(page, 'Import');
  await expect(page.getByText('1 run added. 8 new events.')).toBeVisible();

  await page.goto(`/runs/${log.id}`);
  await expect(page.getByRole('main')).toContainText('Told [masked].');
  await expect(page.getByRole('main')).toContainText('markers and turns are inferred');
  expect(await page.content()).not.toContain('quillon');
  await press(page, 'Reveal');
  await page.getByLabel('Reason').fill('Calling them');
  await page.getByRole('dialog').getByRole('button', { name: 'Reveal' }).click();
  await expect(page.getByRole('main')).toContainText(`Told ${input.email}.`);

  await press(page, 'More');
  await press(page, 'Erase this run');
  await page.getByLabel('Reason').fill('They asked');
  await press(page, 'Erase for good');
  await expect(page.getByRole('main')).toContainText('content was erased');
  await expect(page.getByRole('main')).not.toContainText('quillon');

  const idle = salvorLog('orders-idle').model('q', 'Done.');
  await page.goto('/settings?tab=data');
  await runCli(['import', writeSalvorStore(join(scratchDir(), 'idle.db'), [idle])], {
    DRYDOCK_URL: server.url,
    DRYDOCK_TOKEN: server.token,
  });
  const retention = page.getByRole('region', { name: 'Retention' });
  await expect(retention).toContainText('Off.');
  await expect(retention).not.toContainText('default');
  await press(page, 'Change');
  await page.getByLabel('Days until an idle thread').fill('1');
  await press(page, 'Preview');
  await expect(page.getByRole('dialog')).toContainText('This finishes 1 thread now');
  await press(page, 'Save and apply');
  await expect(retention).toContainText('Idle threads are finished after 1 day.');
});

test('an admin is told why an open thread cannot be erased, and erases a person’s runs but one', async ({
  server,
  signIn,
}) => {
  const threads = [];
  for (const to of ['ann@example.com', 'jo.ann@example.com']) {
    const run = await drive(server, { name: `ticket-${threads.length}` });
    await run.model('first', `I wrote to ${to}.`);
    await run.release();
    threads.push(run.id);
  }
  await park(server, { order: 'ann@example.com', cents: 1 });
  const page = await signIn('admin');
  await page.goto(`/runs/${threads[0]}`);
  await press(page, 'More');
  await page.getByRole('button', { name: 'Erase this run' }).click();
  await expect(page.getByRole('dialog')).toContainText('Finish or abandon it first.');

  await page.goto('/settings?tab=data');
  await page.getByLabel('Address, name or number').fill('Ann@example.com');
  await press(page, 'Find');
  await expect(page.getByText('Found in 3 runs')).toBeVisible();
  await page.getByLabel('Erase ticket-1').uncheck();
  await press(page, 'Erase 1 run');
  await page.getByRole('dialog').getByLabel('Reason').fill('Request 52');
  await press(page, 'Erase for good');
  await expect(page.getByRole('main')).toContainText(
    'Erased 1 run.Not erased, since they or related runs are still open: 1 run.',
  );
  expect((await server.request('GET', `/api/runs/${threads[1]}/steps`)).text).toContain('jo.ann@example.com');
});
