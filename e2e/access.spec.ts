import { expect, type Page } from '@playwright/test';
import { TOOLS_DIR } from '@/test/refund-desk/agent';
import { PASSWORD } from '@/test/server';
import { test, waitingForHydration } from './fixtures';
import { expectSoundEverywhere } from './looks';

const click = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
const shownOnce = (page: Page) => page.getByRole('dialog').locator('code').first().innerText();

async function join(page: Page, name: string) {
  await page.getByLabel('Name').fill(name);
  await page.getByLabel('Password').fill(PASSWORD);
  await click(page, 'Create account');
  await page.waitForURL((url) => !url.pathname.startsWith('/join'));
}

test('the first admin sets up, invites an operator and later disables them', async ({ page, server, browser }) => {
  await page.goto('/settings');
  await expect(page.getByText('There is no admin yet')).toBeVisible();
  await expectSoundEverywhere(page);

  const setupLink = /\S+\/join\/\S+/.exec(server.output)[0];
  await page.goto(setupLink);
  await page.getByLabel('Email').fill('admin@example.com');
  await page.getByLabel('Name').fill('First admin');
  await page.getByLabel('Password').fill('short');
  await click(page, 'Create account');
  await expect(page.getByLabel('Password')).toHaveAccessibleDescription('Must be at least 10 characters.');
  await join(page, 'First admin');
  await page.goto(setupLink);
  await expect(page.getByRole('heading')).toHaveText('This link does not work');

  await page.goto('/settings');
  await expect(page.getByRole('list', { name: 'People' })).toContainText('First admin');
  await click(page, 'Invite');
  await page.getByLabel('Email').fill('on-call@example.com');
  await click(page, 'Create invitation');
  const invitation = await shownOnce(page);
  await click(page, 'Done');
  await expect(page.getByRole('button', { name: 'Invite', exact: true })).toBeFocused();
  await expectSoundEverywhere(page);

  const operator = await waitingForHydration(await browser.newPage());
  await operator.goto(invitation);
  await join(operator, '<i>On call</i>');
  await operator.goto('/settings?tab=tokens');
  await expect(operator.getByRole('navigation', { name: 'Settings' })).not.toContainText('Tokens');

  await page.reload();
  await click(page, 'Manage <i>On call</i>');
  await click(page, 'Disable');
  await click(page, 'Disable');
  await expect(page.getByRole('listitem').filter({ hasText: 'on-call@' })).toContainText('Disabled');
  await operator.reload();
  await expect(operator).toHaveURL(/\/sign-in/);
  await operator.close();

  await click(page, 'Manage First admin');
  await click(page, 'Disable');
  await click(page, 'Disable');
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('last admin');
});

test('signing in on a phone returns to the page that was asked for', async ({ page, server }) => {
  await page.setViewportSize({ width: 375, height: 700 });
  const { email } = await server.createUser('operator');
  await page.goto('/settings?tab=account');
  await page.getByLabel('Email').fill(email);
  await page.getByLabel('Password').fill('not the password');
  await click(page, 'Sign in');
  await expect(page.getByRole('main').getByRole('alert')).toContainText('do not match');
  await page.getByLabel('Password').fill(PASSWORD);
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL('/settings?tab=account');

  await page.getByRole('button', { name: /account/ }).click();
  await click(page, 'Sign out');
  await expect(page).toHaveURL('/sign-in');
  await page.goto('/settings');
  await expect(page).toHaveURL('/sign-in?next=%2Fsettings');
});

test('a token is shown once, opens pages, and stops when revoked', async ({ signIn, server }) => {
  const page = await signIn('admin');
  await page.goto('/settings?tab=tokens');
  await expect(page.getByText('No tokens yet')).toBeVisible();
  await click(page, 'New token');
  await page.getByLabel('Name', { exact: true }).fill('Wallboard');
  await page.getByRole('radio', { name: /Auditor/ }).check();
  await expectSoundEverywhere(page);
  await click(page, 'Create token');
  await expect(page.getByText('will not be shown again')).toBeVisible();
  const token = await shownOnce(page);
  await click(page, 'Done');
  expect(await page.content()).not.toContain(token);
  expect((await server.request('GET', '/settings', { token })).text).toContain('Wallboard');

  await click(page, 'Revoke Wallboard');
  await click(page, 'Revoke token');
  await expect(page.getByRole('list', { name: 'Tokens' })).toContainText('Revoked');
  expect((await server.request('GET', '/settings', { token })).status).toBe(401);
});

test('a reset link sets a new password', async ({ signIn, server }) => {
  const { name, email } = await server.createUser('support');
  const page = await signIn('admin');
  await page.goto('/settings');
  await click(page, `Manage ${name}`);
  await click(page, 'Reset password');
  await click(page, 'Create link');
  await page.goto(await shownOnce(page));
  const password = 'a different password';
  await page.getByLabel('New password').fill(password);
  await click(page, 'Set password');
  await page.waitForURL((url) => !url.pathname.startsWith('/reset'));
  expect((await server.request('POST', '/api/sign-in', { body: { email, password } })).status).toBe(204);
});

test.describe('with tools declared', () => {
  test.use({ serverOptions: { tools: [TOOLS_DIR] } });

  test('an operator reads the declarations, and changes their own password', async ({ signIn, server }) => {
    const page = await signIn('operator');
    await page.goto('/settings');
    const tool = page.getByRole('listitem').filter({ hasText: 'A person confirms every result' });
    await tool.getByText('refund_large').click();
    await expect(tool.getByRole('figure', { name: 'Declaration' })).toContainText('require_equal');
    await expectSoundEverywhere(page);

    await page.getByRole('link', { name: 'Account' }).click();
    await click(page, 'Change password');
    await expect(page.getByLabel('Current password')).toBeFocused();
    await page.getByLabel('Current password').fill(PASSWORD);
    await page.getByLabel('New password').fill('a different password');
    await page.keyboard.press('Enter');
    await expect(page.getByText('Your password is changed')).toBeVisible();
    expect((await page.request.head('/settings', { maxRedirects: 0 })).status()).toBe(200);
    await server.stop();
    expect(server.output).not.toMatch(/error/i);
  });
});

test('a page runs no script that the server did not put there, and reaches no other origin', async ({
  signIn,
  server,
  violations,
}) => {
  const page = await signIn('auditor');
  const policyOf = async () => (await page.goto('/inbox')).headers()['content-security-policy'];
  expect(await policyOf()).not.toBe(await policyOf());
  await page.evaluate(
    (elsewhere) => {
      document.body.insertAdjacentHTML('beforeend', `<img src="/icon.svg" onload="document.title = 'ran'">`);
      fetch(elsewhere).catch(() => {});
    },
    `${server.url.replace('127.0.0.1', 'localhost')}/healthz`,
  );
  await expect
    .poll(() => violations.map((text) => text.split(':')[0]).sort())
    .toEqual(['connect-src', 'script-src-attr']);
  await expect(page).toHaveTitle(/Inbox/);
  violations.length = 0;
});

test('an open page goes to sign-in when an admin signs its person out everywhere', async ({
  signIn,
  server,
  browser,
}) => {
  const operator = await server.createUser('operator');
  const theirs = await waitingForHydration(await browser.newPage({ extraHTTPHeaders: operator.headers }));
  await Promise.all([theirs.waitForResponse(/\/api\/live/), theirs.goto(`${server.url}/inbox`)]);
  const page = await signIn('admin');
  await page.goto('/settings');
  await click(page, `Manage ${operator.name}`);
  await click(page, 'Sign out everywhere');
  await page.getByRole('dialog').getByRole('button', { name: 'Sign out' }).click();
  await expect(theirs).toHaveURL(/\/sign-in\?next=%2Finbox/);
  await theirs.close();
});

test('scripts are served as the build compressed them, and nothing else of the build is', async ({ server }) => {
  const get = (path, encoding) =>
    server.request('GET', path, { token: null, headers: { 'accept-encoding': encoding } });
  const [script] = /\/_next\/static\/[^"]+\.js/.exec((await get('/sign-in', 'identity')).text);
  const answers = await Promise.all(['identity', 'gzip', 'gzip, br'].map((encoding) => get(script, encoding)));
  expect(answers.map(({ headers }) => headers.get('content-encoding'))).toEqual([null, 'gzip', 'br']);
  expect(new Set(answers.map(({ text }) => text)).size).toBe(1);
  expect(answers[2].headers.get('cache-control')).toContain('immutable');
  expect((await get('/_next/static/..%2fBUILD_ID', 'identity')).status).toBeGreaterThanOrEqual(400);
});
