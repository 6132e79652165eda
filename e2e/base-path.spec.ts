/** The one build, at https://HOST/tools/drydock, behind TLS and nginx. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { expect } from '@playwright/test';
import { startNginx } from '@/test/nginx';
import { addReceiver } from '@/test/receiver';
import { refundDesk, TOOLS_DIR } from '@/test/refund-desk/agent';
import { invoke } from '@/test/scripted-agent';
import { runCli } from '@/test/server';
import { confirmRefund } from './confirm-refund';
import { test as base } from './fixtures';
import { signInAs, startProvider } from './identity-provider';

const PREFIX = '/tools/drydock';

async function terminateTls(target: string) {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout -';
  const pem = execFileSync('openssl', request.split(' '), { stdio: 'pipe' });
  const tls = createServer({ key: pem, cert: pem }, (socket) =>
    pipeline(socket, connect(Number(new URL(target).port), '127.0.0.1'), socket, () => {}),
  );
  await once(tls.listen(0, '127.0.0.1'), 'listening');
  return tls;
}

const test = base.extend({
  site: async ({ server }, use) => {
    const nginx = await startNginx([server, server]);
    const tls = await terminateTls(nginx.url);
    const url = `https://127.0.0.1:${tls.address().port}${PREFIX}`;
    const provider = await startProvider(url);
    provider.people.one = { email: 'one@example.com', email_verified: true, groups: ['platform'] };
    await server.restart({ ...provider.options, tools: [TOOLS_DIR] });
    await use({ url, remote: { url: nginx.url + PREFIX, token: server.token } });
    provider.close();
    tls.close();
    await nginx.stop();
  },
});
test.use({ ignoreHTTPSErrors: true });

test('everything stays under the path, from the alert to signing out', async ({
  page,
  server,
  site: { url, remote },
}) => {
  test.slow();
  const strays = [];
  let loads = 0;
  page.on('pageerror', (error) => strays.push(error.message));
  page.on('request', (request) => {
    if (request.url().startsWith('https:') && !request.url().startsWith(url)) strays.push(request.url());
    if (request.isNavigationRequest()) loads++;
  });
  page.on('response', (response) => response.status() >= 400 && strays.push(`${response.status()} ${response.url()}`));
  async function expectLinksUnderPrefix() {
    const links = await page
      .locator('[href^="/"]:not([rel=preconnect])')
      .evaluateAll((all) => all.map((one) => one.getAttribute('href')));
    expect(links.filter((href) => !href.startsWith(`${PREFIX}/`))).toEqual([]);
  }
  async function follow(name, address) {
    await page.getByRole('link', { name, exact: true }).first().click();
    await expect(page).toHaveURL(address);
    await expectLinksUnderPrefix();
  }

  const pager = await addReceiver(server, { format: 'pagerduty', routingKey: 'a'.repeat(32) });
  const desk = refundDesk();
  const { run } = await invoke(remote, desk, 'orders-4400', 'Refund ORD-4400');
  await expect.poll(() => pager.typesAbout(run)).toEqual(['trigger']);
  const { href } = pager.about(run)[0].json.links[0];
  expect(href).toContain(`${url}/runs/${run}/resolve/`);

  await page.goto(href);
  await signInAs(page, 'one');
  await expect(page).toHaveURL(href);
  expect(await page.context().cookies(`${url}/`)).toMatchObject([
    { name: expect.stringMatching(/^__Secure-/), path: PREFIX, secure: true, httpOnly: true },
  ]);
  const loadsSoFar = loads;
  await confirmRefund(page, 're_8f2a41');
  await expectLinksUnderPrefix();
  expect(await page.evaluate(() => [...document.fonts].some(({ status }) => status === 'loaded'))).toBe(true);

  const feed = page.waitForResponse(`${url}/api/live`);
  await follow('Inbox', `${url}/inbox`);
  await expect(page.getByRole('link', { name: 'Inbox', exact: true })).toHaveAttribute('aria-current', 'page');
  expect((await feed).headers()['content-type']).toBe('text/event-stream');
  await follow('Runs', `${url}/runs`);
  await invoke(remote, desk, 'arrives-live', 'Refund ORD-4401');
  await expect(page.getByRole('main')).toContainText('arrives-live');
  await page.getByRole('link', { name: /orders-4400/ }).click();
  await page.locator('a[data-seq="1"]').click();
  await expect(page).toHaveURL(`${url}/runs/${run}?seq=1`);
  await expectLinksUnderPrefix();
  await follow('Graph', new RegExp(`${url}/runs/${run}/graph`));
  await page.goBack();
  await expect(page.locator('a[data-seq="1"]')).toHaveAttribute('aria-current', 'true');
  await page.keyboard.press('Control+k');
  await expect(page.getByRole('dialog')).toBeVisible();
  await page.keyboard.press('Escape');
  await expect(page.getByRole('dialog')).toBeHidden();
  await page.keyboard.type('gi');
  await expect(page).toHaveURL(`${url}/inbox`);
  await follow('Audit', `${url}/audit`);
  await follow('Settings', `${url}/settings`);
  await expect(page.getByRole('list', { name: 'People' })).toContainText('one@example.com');
  expect(loads, 'page loads, where the router should have moved').toBe(loadsSoFar);

  for (const [asked, reached] of [
    ['', '/inbox'],
    ['/runs/?q=orders', '/runs?q=orders'],
  ]) {
    await page.goto(url + asked);
    await expect(page).toHaveURL(url + reached);
    await expectLinksUnderPrefix();
  }
  const icon = await page.locator('link[rel=icon]').evaluate((link) => link.href);
  expect((await page.request.get(icon)).headers()['content-type']).toContain('svg');
  await page.getByRole('button', { name: /account/ }).click();
  await page.getByRole('button', { name: 'Sign out' }).click();
  await expect(page).toHaveURL(`${url}/sign-in`);
  expect(await page.context().cookies(`${url}/`)).toEqual([]);
  expect(strays).toEqual([]);

  const invited = await runCli(['user', 'invite', '--role', 'support', 'new@example.com'], {
    DRYDOCK_URL: remote.url,
    DRYDOCK_TOKEN: remote.token,
  });
  await page.goto(invited.stdout.trim());
  await expect(page.getByRole('button', { name: 'Create account' })).toBeEnabled();

  expect((await server.request('GET', `${PREFIX}/nothing`)).text).toContain(`href="${PREFIX}/runs"`);

  // As a proxy that takes the path off would ask.
  const { text } = await server.request('GET', '/inbox');
  const assets = text.match(/[^"]*\/_next\/[^"\\]*/g);
  expect(assets.filter((asset) => !asset.startsWith(PREFIX))).toEqual([]);
  for (const asset of new Set(assets)) {
    expect((await server.request('GET', asset.slice(PREFIX.length), { token: null })).status, asset).toBe(200);
  }
});

test('a stranger’s browser finds the manifest and every icon under the path', async ({ page, site: { url } }) => {
  await page.goto(`${url}/sign-in`);
  const found = await (await page.context().newCDPSession(page)).send('Page.getAppManifest');
  expect(found).toMatchObject({ errors: [], manifest: { startUrl: `${url}/inbox`, scope: `${url}/` } });
  const linked = await page.locator('link[rel$=icon]').evaluateAll((links) => links.map(({ href }) => href));
  const icons = new Set([...linked, ...JSON.parse(found.data).icons.map(({ src }) => new URL(src, found.url).href)]);
  expect(icons.size).toBe(4);
  for (const icon of icons) {
    expect((await page.request.get(icon, { maxRedirects: 0 })).headers()['content-type'], icon).toMatch(/^image\//);
  }
});
