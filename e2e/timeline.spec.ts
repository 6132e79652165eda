import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { pipeline } from 'node:stream';
import { createGzip } from 'node:zlib';
import { expect } from '@playwright/test';
import { casePaths } from '@/lib/api/addresses';
import { askDesk, divergedRun, SCENE_TOOLS, startRun } from '@/test/run-scenes';
import { test } from './fixtures';
import { expectSoundEverywhere } from './looks';

test.use({ serverOptions: { tools: SCENE_TOOLS }, permissions: ['clipboard-read', 'clipboard-write'] });

const step = (page, seq) => page.locator(`[data-seq="${seq}"]`);
const panel = (page) => page.getByRole('complementary', { name: 'Selected step' });

test('an attempt shows what it replayed and where it forked', async ({ server, signIn }) => {
  const run = await divergedRun(server, 'skillet');
  const page = await signIn('auditor');
  await page.goto(`/runs/${run}`);
  await expect(step(page, 3)).toContainText(/Live\s*Replayed/);
  await expect(step(page, 7)).not.toContainText('Replayed');
  await expect(step(page, 11)).toContainText('Forked');
  await expect(page.getByRole('heading', { name: 'Diverged at step 5' })).toBeVisible();
  await expectSoundEverywhere(page);

  await page.getByRole('button', { name: 'Attempt 2' }).click();
  await expect(page).toHaveURL(/attempt=2/);
  await expect(step(page, 3)).toContainText('Replayed');
  await expect(step(page, 11)).toContainText('Forked');
  await expect(step(page, 7)).not.toContainText(/Live|Replayed|Forked/);
  await step(page, 7).click();
  await expect(panel(page).getByRole('link', { name: 'Open this write' })).toHaveAttribute(
    'href',
    `/runs/${run}/resolve/7`,
  );
  await panel(page).getByRole('button', { name: 'Raw events' }).click();
  await expect(panel(page).getByRole('figure', { name: 'ToolCallCompleted' })).toContainText('"refund_id"');
  await expectSoundEverywhere(page);
});

test('a next turn is no fault, and its copied write leads to the original', async ({ server, signIn }) => {
  await askDesk(server, 'blanket', 'Refund ORD-3015');
  const { run } = await askDesk(server, 'blanket', 'I still want my refund for ORD-3015');
  const page = await signIn('support');
  await page.goto(`/runs/${run}?seq=18`);
  await expect(page.getByRole('heading', { name: 'Turn 2' })).toBeVisible();
  await expect(page.getByRole('main')).not.toContainText(/diverged|forked/i);
  await expect(step(page, 11)).toContainText('Live');
  await expect(page.getByRole('button', { name: 'Attempt 2' })).toContainText(/1 replayed\s*4 live/);
  await expect(panel(page)).toContainText('Copied, not run again');
  await panel(page).getByRole('link', { name: 'step 7' }).click();
  await expect(step(page, 7)).toBeFocused();
});

test('a resolved write names who settled it, and shows a later correction', async ({ server, signIn }) => {
  const { run } = await askDesk(server, 'table', 'Refund ORD-4400');
  const page = await signIn('operator');
  await page.goto(`/runs/${run}?seq=7`);
  await expect(page.getByRole('link', { name: 'Resolve', exact: true })).toHaveAttribute(
    'href',
    `/runs/${run}/resolve/7`,
  );
  await expect(page.getByRole('button', { name: 'Finish' })).toHaveCount(0);
  await expectSoundEverywhere(page);

  const token = await server.createToken('operator', 'Night shift');
  const output = { order_id: 'ORD-4400', amount_cents: 240_000, refund_id: 're_1', status: 'succeeded' };
  await server.request('POST', `/v1/runs/${run}/resolve`, { body: { output }, token });
  await expect(panel(page)).toContainText('Resolved by Night shift (operator)');
  const body = { requestId: randomUUID(), kind: 'correction', text: 'The refund id is re_2' };
  await server.request('POST', casePaths.act(run, 7, 'notes'), { body, token });
  await expect(panel(page)).toContainText(/Corrected by Night shift.*The refund id is re_2/);
});

test('after finishing a thread, the run, its badge and the list behind it agree', async ({ server, signIn }) => {
  await askDesk(server, 'sheets', 'Where is ORD-5126?');
  const page = await signIn('support');
  await page.goto('/runs');
  await page.getByRole('link', { name: 'sheets' }).click();
  await page.getByRole('button', { name: 'Finish' }).click();
  await page.getByRole('button', { name: 'Finish thread' }).click();
  await expect(step(page, 7)).toContainText(/Run finished.*By a person/);
  await expect(page.getByRole('button', { name: /Finish|Abandon/ })).toHaveCount(0);
  await page.goBack();
  await expect(page.getByRole('link', { name: 'sheets' })).toContainText('Closed');
});

test('the keyboard walks the steps', async ({ server, signIn }) => {
  const { run } = await askDesk(server, 'keys', 'Refund ORD-1042');
  const page = await signIn('operator');
  await page.goto(`/runs/${run}?seq=1`);
  await expect(step(page, 1)).toBeFocused();
  for (const [key, seq] of [
    ['ArrowDown', 3],
    ['j', 5],
    ['End', 9],
    ['k', 7],
    ['Home', 0],
  ]) {
    await page.keyboard.press(key);
    await expect(step(page, seq)).toBeFocused();
    await expect(panel(page).getByRole('heading', { level: 2 })).toContainText(`Step ${seq}`);
  }
  await page.keyboard.press('Escape');
  await expect(page).toHaveURL(`/runs/${run}`);
  await expect(step(page, 0)).toBeFocused();
});

test('a link into 50,000 events opens on its step, and new events do not move it', { tag: '@thorough' }, async ({
  server,
  signIn,
}) => {
  const run = await startRun(server, 'long');
  await run.fillTo(41_006);
  await run.begin('send', '{"to":"bank"}');
  await run.fail('The bank said no');
  await run.fillTo(50_000);
  const page = await signIn('operator');
  const html = await (await page.goto(`/runs/${run.id}?seq=41007`)).text();
  expect(html).toContain('data-seq="41006"');
  await expect(step(page, 41_006)).toBeFocused();
  await expect(step(page, 41_006)).toBeInViewport({ ratio: 1 });
  await expect(panel(page).getByRole('alert')).toContainText('The bank said no');
  expect(await page.locator('[data-seq]').count()).toBeLessThan(60);

  const before = await step(page, 41_006).boundingBox();
  await run.fillTo(50_100);
  await expect(page.getByRole('link', { name: 'Timeline 50,099' })).toBeVisible();
  expect(await step(page, 41_006).boundingBox()).toEqual(before);

  await page.getByRole('button', { name: 'later steps' }).click();
  await expect(step(page, 50_099)).toBeInViewport();
  await page.getByRole('region', { name: 'Steps' }).evaluate((list) => list.scrollTo(0, 0));
  await expect(step(page, 0)).toBeInViewport();

  await test.step('the filter, the jumps and the scrubber reach events that are not loaded', async () => {
    await page.goto(`/runs/${run.id}`);
    await page.locator('[data-lane=failures]').click();
    await expect(step(page, 41_006)).toBeFocused();
    await page.keyboard.press('Home');
    await expect(step(page, 0)).toBeFocused();
    await page.keyboard.press('f');
    await expect(step(page, 41_006)).toBeFocused();
    const strip = page.getByRole('region', { name: 'The whole run' });
    await expect(strip).toContainText('After event 41,006: Awaiting a write');
    await page.keyboard.press('s');
    await page.keyboard.press('ArrowRight');
    await expect(strip).toContainText(/After event 41,007: Between steps.*1 failed call/);
    await strip.getByRole('slider').fill('20000');
    await expect(step(page, 20_000)).toBeInViewport();

    await page.getByRole('combobox', { name: 'Kind of step' }).selectOption('Failures');
    await expect(page.locator('[data-seq]')).toHaveText([/41006.*The bank said no/]);
    await page.getByRole('combobox', { name: 'Kind of step' }).selectOption('All steps');
    await page.getByRole('searchbox', { name: 'Find in this run' }).fill('node-49999');
    await expect(page.locator('[data-seq]')).toHaveText([/49999/]);
  });

  await test.step('follow mode keeps to the end until someone reads back', async () => {
    const follow = page.getByRole('button', { name: 'Follow' });
    await follow.click();
    await expect(step(page, 50_099)).toBeInViewport();
    await run.fillTo(50_200);
    await expect(step(page, 50_199)).toBeInViewport();
    await step(page, 50_195).hover();
    await page.mouse.wheel(0, -200);
    await expect(follow).toHaveAttribute('aria-pressed', 'false');
    await run.fillTo(50_300);
    await expect(page.getByRole('link', { name: 'Timeline 50,299' })).toBeVisible();
    await expect(step(page, 50_190)).toBeInViewport();
  });
});

test('a payload is shown and copied as it was written, and a huge one downloads whole', async ({ server, signIn }) => {
  const run = await startRun(server, '<b>退款</b>');
  const exact = '{"id":9007199254740993,"fee":2400.10,"note":"a\\u0000b\\u202e","html":"<img src=x>"}';
  const huge = `"${'x'.repeat(5_000_000)}"`;
  await run.call('fetch', exact, huge);
  const page = await signIn('operator');
  await page.goto(`/runs/${run.id}?seq=1`);
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('<b>退款</b>');
  await expect(step(page, 1)).toBeFocused();
  const input = page.getByRole('figure', { name: 'Input' });
  await expect(input.getByRole('listitem')).toHaveText([
    'id: 9007199254740993',
    'fee: 2400.10',
    'note: "a\\u0000b\\u202e"',
    'html: "<img src=x>"',
  ]);

  const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
  await input.getByRole('button', { name: 'Copy Input' }).click();
  await expect.poll(clipboard).toBe(exact);
  await input.getByText('2400.10').hover();
  await input.getByRole('button', { name: 'Copy path $.fee' }).click();
  await expect.poll(clipboard).toBe('$.fee');

  const output = page.getByRole('figure', { name: 'Output' });
  await expect(output).toContainText('5.0 MB');
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    output.getByRole('link', { name: 'Download' }).click(),
  ]);
  expect(readFileSync(await download.path(), 'utf8') === huge).toBe(true);
});

test('an address that points at nothing says so', async ({ server, signIn }) => {
  const { id } = await startRun(server, 'short');
  const page = await signIn('operator');
  await page.goto(`/runs/${id}?attempt=7&seq=99`);
  await expect(page.getByText('There is no attempt 7')).toBeVisible();
  await expect(panel(page)).toContainText('This run has no event 99');
  await expect(step(page, 0)).toBeVisible();
  expect((await page.goto('/runs/not-a-run')).status()).toBe(404);
  await expect(page.getByText('Nothing is at this address')).toBeVisible();
});

/** It compresses everything and flushes nothing, so no message of the feed gets through. */
async function gzipProxy(target) {
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, 'accept-encoding': 'identity' };
    const upstream = request(target + incoming.url, { method: incoming.method, headers }, (answer) => {
      const { 'content-length': _, ...kept } = answer.headers;
      pipeline(
        answer,
        createGzip(),
        outgoing.writeHead(answer.statusCode, { ...kept, 'content-encoding': 'gzip' }),
        () => {},
      );
    });
    incoming.pipe(upstream.on('error', () => outgoing.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const { port } = proxy.address();
  return {
    url: `http://127.0.0.1:${port}`,
    cut: () => proxy.close().closeAllConnections(),
    restore: () => proxy.listen(port, '127.0.0.1'),
  };
}

test('events arrive through a buffering proxy, with no gap or repeat after a cut', async ({ server, signIn }) => {
  const run = await startRun(server, 'proxied');
  const proxy = await gzipProxy(server.url);
  const page = await signIn('operator');
  await page.goto(`${proxy.url}/runs/${run.id}`);
  await run.begin('send');
  await expect(step(page, 1)).toContainText('Running');

  proxy.cut();
  await run.complete('{"sent":true}');
  await run.fillTo(6);
  await expect(page.getByRole('main').getByRole('alert').first()).toContainText('Could not refresh');
  proxy.restore();
  await expect(page.locator('[data-seq]')).toHaveText([/Run started/, /sent: true/, /node-3/, /node-4/, /node-5/]);
  proxy.cut();
});
