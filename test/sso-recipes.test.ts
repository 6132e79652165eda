/** The manual's recipes for single sign-on, against a real provider that sends each service's documented claims. */
import { test } from 'vitest';
import { startProvider } from '@/e2e/identity-provider';
import { freePort } from './postgres';
import { startServer } from './server';

/** Follows redirects from Drydock to the provider and back. Gives who is then signed in, or why nobody is. */
async function signIn(server, subject: string) {
  const jar = new Map<string, string>();
  const cookie = () => [...jar.values()].join('; ');
  let url = new URL('/api/sign-in/sso', server.url);
  while (url.origin !== server.url || url.pathname.startsWith('/api/')) {
    const form = url.pathname.startsWith('/interaction/') && { method: 'POST', body: `login=${subject}` };
    const { headers } = await fetch(url, { redirect: 'manual', headers: { cookie: cookie() }, ...form });
    for (const [pair] of headers.getSetCookie().map((text) => text.split(';'))) jar.set(pair.split('=')[0], pair);
    url = new URL(headers.get('location'), url);
  }
  const session = { token: null, headers: { cookie: cookie() } };
  return {
    session,
    outcome: url.searchParams.get('error') ?? (await server.request('GET', '/api/me', session)).json.role,
  };
}

async function start(onTestFinished, flags: string, options) {
  const port = `${await freePort()}`;
  const provider = await startProvider(`http://127.0.0.1:${port}`, { ...options, roles: [] });
  onTestFinished(provider.close);
  const { args, env } = provider.options;
  const server = await startServer('postgres', { env, args: [...args, '--port', port, ...flags.split(' ')] });
  onTestFinished(server.kill);
  const enter = (subject, claims) => {
    provider.people[subject] = claims;
    return signIn(server, subject);
  };
  return { server, provider, enter, outcomeOf: async (subject, claims) => (await enter(subject, claims)).outcome };
}

test.concurrent('Entra ID vouches for an address in its own way, and too many groups remove nobody', async ({
  expect,
  onTestFinished,
}) => {
  const { server, enter, outcomeOf } = await start(onTestFinished, '--oidc-role admin=0b6c', { claimsInToken: true });
  const ana = { email: 'ana@example.com', xms_edov: true };
  expect(await outcomeOf('guest', { ...ana, xms_edov: false, groups: ['0b6c'] })).toBe('unverified_email');
  expect(await outcomeOf('guest', { ...ana, email_verified: false, groups: ['0b6c'] })).toBe('unverified_email');
  const { session, outcome } = await enter('ana', { ...ana, groups: ['0b6c'] });
  expect(outcome).toBe('admin');
  const { token } = (await server.request('POST', '/api/tokens', { ...session, body: { role: 'admin', name: 'hers' } }))
    .json;
  const working = () =>
    Promise.all([session, { token }].map(async (as) => (await server.request('GET', '/api/me', as)).status));

  const elsewhere = {
    _claim_names: { groups: 'src1' },
    _claim_sources: { src1: { endpoint: 'https://graph.invalid' } },
  };
  for (const overage of [elsewhere, { hasgroups: true }])
    expect(await outcomeOf('ana', { ...ana, ...overage })).toBe('too_many_groups');
  expect(await working()).toEqual([200, 200]);
  expect(await outcomeOf('ana', ana)).toBe('no_group');
  expect(await working()).toEqual([401, 401]);
});

test.concurrent('Google sends no groups, so verified addresses and the domain stand in', async ({
  expect,
  onTestFinished,
}) => {
  const flags = '--oidc-groups-claim email,hd --oidc-role admin=ana@example.com --oidc-role support=example.com';
  const { provider, outcomeOf } = await start(onTestFinished, `${flags} --oidc-allow-unverified-email`, {
    claimsInToken: true,
  });
  const staff = { email_verified: true, hd: 'example.com' };
  expect(await outcomeOf('fake', { email: 'ana@example.com', email_verified: false })).toBe('no_group');
  expect(await outcomeOf('ana', { ...staff, email: 'Ana@example.com' })).toBe('admin');
  expect(await outcomeOf('ben', { ...staff, email: 'ben@example.com' })).toBe('support');
  expect(await outcomeOf('outsider', { email: 'eve@example.com', email_verified: true })).toBe('no_group');
  // Google does not decode these, and its ids and secrets have dots and hyphens.
  expect(provider.credentials[0]).toMatch(/^drydock:.*-1\.0_$/);
});

test.concurrent('Okta’s groups come from userinfo, Keycloak’s are paths, and Entra’s app roles are a claim', async ({
  expect,
  onTestFinished,
}) => {
  const flags =
    '--oidc-groups-claim groups,roles --oidc-role operator=on-call --oidc-role auditor=/finance/audit --oidc-role admin=Drydock.Admin';
  const { outcomeOf } = await start(onTestFinished, flags, { claimsInToken: false });
  const person = (name, claims) => outcomeOf(name, { email: `${name}@example.com`, email_verified: true, ...claims });
  expect(await person('okta', { groups: ['Everyone', 'on-call'] })).toBe('operator');
  expect(await person('keycloak', { groups: ['/finance/audit'] })).toBe('auditor');
  expect(await person('entra', { roles: ['Drydock.Admin'] })).toBe('admin');
});
