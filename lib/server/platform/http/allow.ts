/** The gate in front of every route and page: who is asking, may their role do this, and is the run theirs to see? */

import type { Context, MiddlewareHandler } from 'hono';
import { homeOf, sees } from '@/lib/domain/access/projects';
import { type Actor, may, type Permission, permits, ROLES } from '@/lib/domain/access/roles';
import { runId } from '@/lib/domain/log/event-schema';
import { Refusal } from '@/lib/domain/refusal';
import { clientAddress, networkList, subscriberOf } from '@/lib/server/platform/address';
import type { AppEnv } from './env';
import { throttle, throttleStranger } from './throttle';

/**
 * A browser sends cookies with a request that another site makes, and says that it did so in one of these headers.
 * A request with neither did not come from a browser.
 */
export function refuseCrossSite(c: Context<AppEnv>): void {
  const site = c.req.header('sec-fetch-site');
  const origin = c.req.header('origin');
  const ours = site
    ? site === 'same-origin' || site === 'none'
    : !origin ||
      origin === URL.parse(c.env.services.config.publicUrl ?? '')?.origin ||
      URL.parse(origin)?.host === c.req.header('host');
  if (!ours) throw new Refusal('forbidden', 'This request came from another site.');
}

const changesSomething = ({ req }: Context<AppEnv>): boolean => req.method !== 'GET' && req.method !== 'HEAD';

async function sessionActor(c: Context<AppEnv>): Promise<Actor | undefined> {
  const cookie = c.req.header('cookie');
  if (!cookie) return undefined;
  if (changesSomething(c)) refuseCrossSite(c);
  return c.env.services.sessions.actorOf(cookie);
}

function tokenHeader(c: Context<AppEnv>): string | undefined {
  const header = c.req.header('authorization');
  // Elsewhere a Basic header is not ours: it may be meant for a proxy in front, beside a session cookie.
  return header !== undefined && (c.req.path.startsWith('/v1/') || /^bearer /i.test(header)) ? header : undefined;
}

/** Who holds this request's token or session now. */
export function identify(c: Context<AppEnv>): Promise<Actor | undefined> {
  const header = tokenHeader(c);
  return header === undefined ? sessionActor(c) : c.env.services.tokens.actorOf(header);
}

export function addressOf(c: Context<AppEnv>): string {
  const proxies = networkList(c.env.services.config.trustedProxies);
  return clientAddress(proxies, c.env.incoming?.socket.remoteAddress, c.req.header('x-forwarded-for'));
}

/** For the routes that sign a stranger in. */
export const allowAnyone: MiddlewareHandler<AppEnv> = (c, next) => {
  if (changesSomething(c)) refuseCrossSite(c);
  if (c.env.incoming) throttleStranger(subscriberOf(addressOf(c)));
  return next();
};

/** The `:id` of such a path is a run's. */
export const NAMES_A_RUN = /\/(?:client-runs|runs|graphs)\//;

/** A request names runs in its path, and under `run` or `other` in its query. Another project's is as absent as a made-up one. */
async function refuseUnseenRuns(c: Context<AppEnv>, actor: Actor): Promise<void> {
  const { run = [], other = [] } = c.req.queries();
  const named = [NAMES_A_RUN.test(c.req.path) && c.req.param('id'), ...run, ...other];
  for (const id of new Set(named.flatMap((given) => runId.safeParse(given).data ?? []))) {
    const project = await c.env.services.projectOfRun(id);
    if (project === undefined || !sees(actor, project)) throw new Refusal('unknown_run', `There is no run ${id}.`);
  }
}

/** Sets `c.var.actor`. It carries its permission, so that the routes can be listed with theirs. */
export function allow(permission: Permission): MiddlewareHandler<AppEnv> & { permission: Permission } {
  const holders = ROLES.filter((role) => may(role, permission)).join(' or ');
  const gate: MiddlewareHandler<AppEnv> = async (c, next) => {
    const actor = await identify(c);
    if (!actor) {
      const byToken = tokenHeader(c) !== undefined;
      throw new Refusal('unauthorized', byToken ? 'The token is unknown or revoked.' : 'Sign in, or send a token.');
    }
    if (!may(actor.role, permission)) {
      throw new Refusal('forbidden', `This needs the ${holders} role, and yours is ${actor.role}.`);
    }
    if (!permits(actor, permission))
      throw new Refusal('forbidden', 'This covers every project, and you are limited to some.');
    if (permission === 'drive' && !sees(actor, homeOf(actor))) {
      throw new Refusal('forbidden', 'Driving a run needs a token that was made for one of your projects.');
    }
    throttle(c.env.services, actor, c.req.path);
    // A driver's run is checked in the command that it gives the ledger, which costs a step nothing.
    if (actor.projects && permission !== 'drive') await refuseUnseenRuns(c, actor);
    c.set('actor', actor);
    // A person's decision is never judged by declarations that another server has replaced. A step cannot afford to ask.
    if (permission !== 'drive' && changesSomething(c)) await c.env.services.tools.refresh();
    await next();
  };
  return Object.assign(gate, { permission });
}
