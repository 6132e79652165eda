/** The gate in front of every route and page: who is asking, and may their role do this? */
import type { Context, MiddlewareHandler } from 'hono';
import { Refusal } from '@/lib/domain/refusal';
import { type Actor, may, type Permission, ROLES } from '@/lib/domain/roles';
import type { Reader } from '@/lib/server/queries/payloads';
import type { AppEnv } from './env';

/**
 * A browser sends cookies with a request that another site makes, and says that it did so in one of these headers.
 * A request with neither did not come from a browser.
 */
export function refuseCrossSite(c: Context<AppEnv>): void {
  if (c.req.method === 'GET' || c.req.method === 'HEAD') return;
  const site = c.req.header('sec-fetch-site');
  const origin = c.req.header('origin');
  const ours = site
    ? site === 'same-origin'
    : !origin || origin === c.env.services.config.publicUrl || URL.parse(origin)?.host === c.req.header('host');
  if (!ours) throw new Refusal('forbidden', 'This request came from another site.');
}

async function sessionActor(c: Context<AppEnv>): Promise<Actor | undefined> {
  const cookie = c.req.header('cookie');
  if (!cookie) return undefined;
  refuseCrossSite(c);
  return c.env.services.sessions.actorOf(cookie);
}

/** Whoever `allow` let in, as a reader of payloads. */
export function readerOf(c: Context<AppEnv>): Reader {
  const { database, tools } = c.env.services;
  return { database, tools, actor: c.var.actor };
}

/** Sets `c.var.actor`. */
export function allow(permission: Permission): MiddlewareHandler<AppEnv> {
  const holders = ROLES.filter((role) => may(role, permission)).join(' or ');
  return async (c, next) => {
    const header = c.req.header('authorization');
    // Elsewhere a Basic header is not ours: it may be meant for a proxy in front, beside a session cookie.
    const byToken = header !== undefined && (c.req.path.startsWith('/v1/') || /^bearer /i.test(header));
    const actor = await (byToken ? c.env.services.tokens.actorOf(header) : sessionActor(c));
    if (!actor) {
      throw new Refusal('unauthorized', byToken ? 'The token is unknown or revoked.' : 'Sign in, or send a token.');
    }
    if (!may(actor.role, permission)) {
      throw new Refusal('forbidden', `This needs the ${holders} role, and yours is ${actor.role}.`);
    }
    c.set('actor', actor);
    await next();
  };
}
