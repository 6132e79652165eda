/** Signing in and out. With single sign-on's, these are the only routes of `/api` that answer a stranger. */
import { type Context, Hono } from 'hono';
import {
  demoSignInBody,
  linkQuery,
  type Me,
  type OwnAccount,
  passwordBody,
  type SignInOptions,
  signInBody,
  useLinkBody,
} from '@/lib/api/access/access';
import { Refusal } from '@/lib/domain/refusal';
import { addressOf, allow, allowAnyone } from '@/lib/server/platform/http/allow';
import { parseBody, parseQuery } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { changeAccess, hasAdmin } from './change-access';
import { readLink } from './links';
import type { AccessNeeds } from './needs';
import { hasPassword } from './passwords';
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

export function sessionRoutes(services: AccessNeeds): Hono<AppEnv> {
  const { db } = services.database;
  const { demo, sso } = services.config;
  const adminsBySso = sso?.groups.some(({ role }) => role === 'admin');
  return new Hono<AppEnv>()
    .get('/me', allow('read'), (c) => c.json<Me>(c.var.actor))
    .get('/me/account', allow('read'), async (c) =>
      c.json<OwnAccount>({ hasPassword: c.var.actor.kind === 'user' && (await hasPassword(db, c.var.actor)) }),
    )
    .post('/me/password', allow('read'), async (c) => {
      const body = await parseBody(c, passwordBody);
      return setCookies(c, await changePassword(services, c.var.actor, { ...body, ...callerOf(c) }));
    })
    .post('/sign-out', allow('read'), async (c) => {
      const { actor } = c.var;
      if (actor.kind !== 'user') throw new Refusal('bad_request', 'A token has no session to end.');
      return setCookies(
        c,
        await changeAccess(db, (tx) => services.sessions.end(tx, actor, c.req.header('cookie') ?? '')),
      );
    })
    .get('/sign-in', allowAnyone, async (c) =>
      c.json<SignInOptions>({
        demo,
        sso: sso && { name: sso.name },
        needsSetup: !demo && !adminsBySso && !(await hasAdmin(db)),
      }),
    )
    .post('/sign-in', allowAnyone, async (c) =>
      setCookies(c, await signIn(services, { ...(await parseBody(c, signInBody)), ...callerOf(c) })),
    )
    .get('/sign-in/link', allowAnyone, async (c) => c.json(await readLink(db, parseQuery(c, linkQuery).secret)))
    .post('/sign-in/link', allowAnyone, async (c) =>
      setCookies(c, await signInByLink(services, { ...(await parseBody(c, useLinkBody)), address: addressOf(c) })),
    )
    .post('/sign-in/demo', allowAnyone, async (c) => {
      // Another site's name can be pointed at this machine, so listening on loopback is not enough.
      if (!demo || !['127.0.0.1', 'localhost'].includes(new URL(c.req.url).hostname)) {
        throw new Refusal('forbidden', 'One-click sign-in is only for `drydock demo`, at 127.0.0.1 or localhost.');
      }
      return setCookies(c, await signInToDemo(services, (await parseBody(c, demoSignInBody)).role, addressOf(c)));
    });
}
