/** Signing in and out. With single sign-on's, these are the only routes of `/api` that answer a stranger. */

import { type Context, Hono } from 'hono';
import { SESSIONS } from '@/lib/api/access/routes';
import { Refusal } from '@/lib/domain/refusal';
import { addressOf } from '@/lib/server/platform/http/allow';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { changeAccess, hasAdmin } from './change-access';
import { readLink } from './links';
import type { AccessNeeds } from './needs';
import { hasPassword } from './passwords';
import { listProjects } from './projects';
import type { Cookies } from './sessions';
import { changePassword, signIn, signInByLink, signInToDemo } from './sign-in';

function callerOf(c: Context<AppEnv>): { address: string; shared: boolean } {
  const { publicUrl, trustedProxies } = c.env.services.config;
  const proxied = publicUrl !== undefined;
  return { address: addressOf(c), shared: proxied && trustedProxies.length === 0 };
}

/** A browser's own word that it is on TLS makes a cookie `Secure`, even if `--public-url` was forgotten. */
function setCookies(c: Context<AppEnv>, cookies: Cookies): Response {
  const onTls = c.req.header('origin')?.startsWith('https:');
  const secured = cookies.map((cookie) => (onTls && !cookie.includes('; Secure') ? `${cookie}; Secure` : cookie));
  return c.body(null, 204, { 'set-cookie': secured });
}

export function sessionRoutes(services: AccessNeeds): App {
  const { db } = services.database;
  const { demo, sso } = services.config;
  const adminsBySso = sso?.groups.some(({ role }) => role === 'admin');
  const onlyInDemo = new Hono<AppEnv>().post('/api/sign-in/demo', (c, next) => {
    // Another site's name can be pointed at this machine, so listening on loopback is not enough.
    if (!demo || !['127.0.0.1', 'localhost'].includes(new URL(c.req.url).hostname)) {
      throw new Refusal('forbidden', 'One-click sign-in is only for `drydock demo`, at 127.0.0.1 or localhost.');
    }
    return next();
  });
  const routes = serve(SESSIONS, {
    'GET /api/me': ({ actor }) => actor,
    'GET /api/projects': ({ actor }) => listProjects(services.database, actor),
    'GET /api/me/account': async ({ actor }) => ({
      hasPassword: actor.kind === 'user' && (await hasPassword(db, actor)),
    }),
    'POST /api/me/password': async ({ c, actor, body }) =>
      setCookies(c, await changePassword(services, actor, { ...body, ...callerOf(c) })),
    async 'POST /api/sign-out'({ c, actor }) {
      if (actor.kind !== 'user') throw new Refusal('bad_request', 'A token has no session to end.');
      const cookie = c.req.header('cookie') ?? '';
      return setCookies(c, await changeAccess(db, (tx) => services.sessions.end(tx, actor, cookie)));
    },
    'GET /api/sign-in': async () => ({
      demo,
      sso: sso && { name: sso.name },
      needsSetup: !demo && !adminsBySso && !(await hasAdmin(db)),
    }),
    'POST /api/sign-in': async ({ c, body }) => setCookies(c, await signIn(services, { ...body, ...callerOf(c) })),
    'GET /api/sign-in/link': ({ query }) => readLink(db, query.secret).then(({ projects, ...link }) => link),
    'POST /api/sign-in/link': async ({ c, body }) =>
      setCookies(c, await signInByLink(services, { ...body, address: addressOf(c) })),
    'POST /api/sign-in/demo': async ({ c, body }) =>
      setCookies(c, await signInToDemo(services, body.role, addressOf(c))),
  });
  return onlyInDemo.route('/', routes);
}
