import { expect, type Page } from '@playwright/test';
import { readActions } from '@/test/inspect-store';
import { PASSWORD } from '@/test/server';
import { test as base } from './fixtures';
import { signInAs, startProvider } from './identity-provider';
import { expectSoundEverywhere } from './looks';

const test = base.extend({
  claimsInToken: [false, { option: true }],
  provider: async ({ server, claimsInToken }, use) => {
    const provider = await startProvider(server.url, { claimsInToken });
    await server.restart(provider.options);
    await use(provider);
    provider.close();
  },
});

const person = (email, groups, more = {}) => ({ email, email_verified: true, name: 'Test person', groups, ...more });
const alert = (page: Page) => page.getByRole('main').getByRole('alert');
const me = async (page: Page) => (await page.request.get('/api/me')).json();

async function enter(page: Page, subject: string) {
  await page.goto('/sign-in');
  await signInAs(page, subject);
}

test('the role follows the groups at each sign-in, and no group means no access', async ({
  page,
  server,
  provider,
}) => {
  provider.people.one = person('One@Example.com', ['on-call', 'platform', 'other'], { name: '<b>Zoë</b>' });
  await page.goto('/settings?tab=account');
  await expect(page.getByText('There is no admin yet')).toBeHidden();
  await signInAs(page, 'one');
  await expect(page).toHaveURL('/settings?tab=account');
  await expect(page.getByRole('main')).toContainText('Single sign-on');
  await expect(page.getByRole('button', { name: 'Change password' })).toBeHidden();
  const first = await me(page);
  expect(first).toMatchObject({ name: '<b>Zoë</b>', role: 'admin' });
  const [session, ...others] = await page.context().cookies(`${server.url}/api/sign-in/sso/callback`);
  expect([Math.round((session.expires - Date.now() / 1000) / 3600), others]).toEqual([12, []]);

  const issue = async (role) =>
    (await (await page.request.post('/api/tokens', { data: { role, name: role } })).json()).token;
  const tokens = [await issue('admin'), await issue('auditor'), await issue('agent')];
  const working = () =>
    Promise.all(tokens.map(async (token) => (await server.request('GET', '/v1/capabilities', { token })).status));

  provider.people.one = person('renamed@example.com', 'cn=audit,ou=finance');
  await enter(page, 'one');
  expect(await me(page)).toMatchObject({ id: first.id, role: 'auditor' });
  expect(await working()).toEqual([401, 200, 200]);

  provider.people.one = person('one@example.com', ['Platform', 'platform-readers']);
  await enter(page, 'one');
  await expect(alert(page)).toContainText('None of your groups');
  await expectSoundEverywhere(page);
  // The provider still knows them, and must ask again all the same, or they could never try another account.
  await page.getByRole('link', { name: 'Continue with Example ID' }).click();
  await expect(page.getByLabel('Login')).toBeVisible();
  expect((await me(page)).error.code).toBe('unauthorized');
  await expect.poll(working).toEqual([401, 401, 200]);

  const trail = (await readActions(server)).filter(({ action }) => !action.startsWith('token.'));
  expect(trail).toMatchObject([
    { action: 'user.join', detail: { email: 'one@example.com', subject: 'one' } },
    { action: 'session.sign_in', detail: { method: 'sso' } },
    { action: 'user.change_role', actor: { name: 'Single sign-on' }, detail: { from: 'admin', to: 'auditor' } },
    { action: 'session.sign_in', actor: { role: 'auditor' } },
    { action: 'session.refused', actor: { id: first.id }, detail: { reason: 'no_group' } },
  ]);
});

test('groups that are mapped to projects set a person’s projects at each sign-in', async ({
  page,
  server,
  provider,
}) => {
  const mappings = ['billing=payments', 'growth=ads', '*=everyone'].flatMap((mapping) => ['--oidc-project', mapping]);
  await server.restart({ args: [...provider.options.args, ...mappings] });
  async function enterWith(...groups) {
    provider.people.one = person('one@example.com', ['on-call', ...groups]);
    await enter(page, 'one');
    return me(page);
  }
  expect((await enterWith('ads', 'payments')).projects).toEqual(['billing', 'growth']);
  expect(Object.keys(await enterWith('ads', 'everyone'))).toEqual(['kind', 'id', 'name', 'role', 'person']);
  expect((await enterWith()).error.code).toBe('unauthorized');
});

test.describe('with the claims in the ID token', () => {
  test.use({ claimsInToken: true });

  test('only a verified email opens an existing account, and only once', async ({ page, server, provider }) => {
    const user = await server.createUser('operator');
    const byPassword = () =>
      server.request('POST', '/api/sign-in', { body: { email: user.email, password: PASSWORD } });
    Object.assign(provider.people, {
      unverified: person(user.email, ['platform'], { email_verified: false }),
      newcomer: person('new@example.com', ['on-call'], { email_verified: undefined }),
      nameless: person(undefined, ['on-call']),
      outsider: person('outsider@example.com', undefined),
      owner: person(user.email, ['on-call']),
      successor: person(user.email, ['platform']),
    });
    async function expectRefused(subject, words) {
      await enter(page, subject);
      await expect(alert(page)).toContainText(words);
    }

    await expectRefused('unverified', 'not verified');
    await expectRefused('newcomer', 'not verified');
    await expectRefused('nameless', 'no email');
    await expectRefused('outsider', 'None of your groups');
    expect((await server.request('GET', '/api/people')).json.users).toMatchObject([{ role: 'operator', sso: false }]);

    await server.restart({ args: [...provider.options.args, '--oidc-allow-unverified-email'] });
    await expectRefused('unverified', 'not verified');
    await enter(page, 'newcomer');
    expect(await me(page)).toMatchObject({ role: 'operator' });

    await enter(page, 'owner');
    expect((await me(page)).id).toBe(user.id);
    expect([(await byPassword()).status, (await server.request('GET', '/api/me', user)).status]).toEqual([401, 401]);
    await expectRefused('successor', 'Another account has your email');

    await server.request('PATCH', `/api/people/${user.id}`, { body: { disabled: true } });
    await expectRefused('owner', 'disabled');
    expect((await me(page)).error.code).toBe('unauthorized');
  });
});

test('a sign-in that goes wrong says why, and starts no session', { tag: '@thorough' }, async ({
  page,
  server,
  provider,
}) => {
  provider.people.one = person('one@example.com', ['on-call']);
  const begin = () => page.getByRole('link', { name: 'Continue with Example ID' }).click();
  await page.goto('/runs');
  await begin();
  await page.getByRole('button', { name: 'Cancel' }).click();
  await expect(alert(page)).toContainText('did not sign you in');
  await expect(page).toHaveURL('/sign-in?next=%2Fruns&error=denied');

  // The provider's answer is good, but this browser did not ask for it in this form.
  for (const [part, words] of [
    ['state', 'expired'],
    ['nonce', 'not working'],
    ['verifier', 'not working'],
  ]) {
    await page.context().clearCookies();
    await begin();
    await page.getByLabel('Login').fill('one');
    const flow = (await page.context().cookies()).find(({ name }) => name.startsWith('drydock-sso'));
    await page.context().addCookies([{ ...flow, value: flow.value.replace(`${part}%3D`, '$&x') }]);
    await page.getByRole('button', { name: 'Log in' }).click();
    await expect(alert(page), part).toContainText(words);
  }

  await server.restart({ env: { DRYDOCK_OIDC_CLIENT_SECRET: 'a wrong secret' } });
  await signInAs(page, 'one');
  await expect(alert(page)).toContainText('not working');
  await expect.poll(() => server.output).toContain('invalid_client');
  expect(server.output).not.toContain('a wrong secret');

  provider.close();
  await server.restart();
  await page.goto('/sign-in?error=constructor');
  await expect(alert(page)).toBeHidden();
  await begin();
  await expect(alert(page)).toContainText('not working');
  expect((await me(page)).error.code).toBe('unauthorized');

  await page.getByText('Use a password instead').click();
  await page.getByLabel('Email').fill((await server.createUser('admin')).email);
  await page.getByLabel('Password').fill(PASSWORD);
  await page.getByRole('button', { name: 'Sign in' }).click();
  await expect(page).toHaveURL('/inbox');
});
