/** A real OpenID Connect provider. Its login page is ours, because the stock one loads a font from another host. */
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Page } from '@playwright/test';
import Provider from 'oidc-provider';

const SECRET = 'a client secret: with + odd / characters-1.0_';
const LOGIN = `<form method="post"><input name="login" aria-label="Login"><button>Log in</button>
  <button name="cancel" value="yes">Cancel</button></form>`;
const ROLES = ['admin=platform', 'operator=on-call', 'auditor=cn=audit,ou=finance'];
const key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });

/** With `claimsInToken`, the ID token holds the claims. Otherwise only the userinfo endpoint does. */
export async function startProvider(publicUrl: string, { claimsInToken = false, roles = ROLES } = {}) {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  // Another site than 127.0.0.1, so that cookies meet the rules that they do in production.
  const issuer = `http://localhost:${server.address().port}`;
  const people: Record<string, object> = {};
  const provider = new Provider(issuer, {
    clients: [
      { client_id: 'drydock', client_secret: SECRET, redirect_uris: [`${publicUrl}/api/sign-in/sso/callback`] },
    ],
    jwks: { keys: [key] },
    cookies: { keys: ['cookies of the test provider'] },
    claims: {
      email: ['email', 'email_verified', 'xms_edov'],
      profile: ['name', 'hd', 'roles'],
      groups: ['groups', 'hasgroups'],
    },
    conformIdTokenClaims: !claimsInToken,
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
    renderError: (context, { error }) => Object.assign(context, { body: error }),
  });

  async function logIn(request, response) {
    if (request.method === 'GET') return response.writeHead(200, { 'content-type': 'text/html' }).end(LOGIN);
    const form = new URLSearchParams(await text(request));
    if (form.has('cancel')) return provider.interactionFinished(request, response, { error: 'access_denied' });
    const accountId = form.get('login');
    const grant = new provider.Grant({ accountId, clientId: 'drydock' });
    grant.addOIDCScope((await provider.interactionDetails(request, response)).params.scope);
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }
  const credentials: string[] = [];
  provider.on('grant.success', ({ headers }) => credentials.push(atob(headers.authorization.slice('Basic '.length))));
  const answer = provider.callback();
  server.on('request', (request, response) =>
    (request.url.startsWith('/interaction/') ? logIn : answer)(request, response),
  );

  return {
    /** Claims by subject. */
    people,
    /** The client's id and secret, as it sent them each time. */
    credentials,
    /** The `serverOptions` that use it. */
    options: {
      args: [
        ...['--public-url', publicUrl, '--oidc-issuer', issuer, '--oidc-client-id', 'drydock'],
        ...['--oidc-name', 'Example ID', ...roles.flatMap((role) => ['--oidc-role', role])],
      ],
      env: { DRYDOCK_OIDC_CLIENT_SECRET: SECRET },
    },
    close: () => server.close().closeAllConnections(),
  };
}

/** From Drydock's sign-in page, through the provider's, and back. */
export async function signInAs(page: Page, subject: string) {
  const { origin } = new URL(page.url());
  await page.context().clearCookies({ domain: 'localhost' });
  await page.getByRole('link', { name: 'Continue with Example ID' }).click();
  await page.getByLabel('Login').fill(subject);
  await page.getByRole('button', { name: 'Log in' }).click();
  await page.waitForURL((url) => url.origin === origin);
}
