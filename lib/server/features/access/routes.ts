/** What an admin does to people, links and tokens. */
import { type Context, Hono } from 'hono';
import { idParams, invitationBody, resetLinkBody, tokenBody, userChangeBody } from '@/lib/api/access/access';
import { allow } from '@/lib/server/platform/http/allow';
import { parseBody, parseParams } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { invite, issueResetLink, withdrawInvitation } from './links';
import type { AccessNeeds } from './needs';
import { changeUser, listPeople, signOutEverywhere } from './people';
import { issueToken, listTokens, revokeToken } from './tokens';

/** What to build links on. Only an admin's request is asked, so the address they used is safe. */
export function originOf(c: Context<AppEnv>): string {
  return c.env.services.config.publicUrl ?? c.req.header('origin') ?? new URL(c.req.url).origin;
}

export function accessRoutes({ database: { db }, tokens }: AccessNeeds): Hono<AppEnv> {
  const admin = allow('administer');

  return new Hono<AppEnv>()
    .get('/people', admin, async (c) => c.json(await listPeople(db)))
    .patch('/people/:id', admin, async (c) => {
      await changeUser(db, c.var.actor, parseParams(c, idParams).id, await parseBody(c, userChangeBody));
      tokens.forget();
      return c.body(null, 204);
    })
    .delete('/people/:id/sessions', admin, async (c) => {
      await signOutEverywhere(db, c.var.actor, parseParams(c, idParams).id);
      return c.body(null, 204);
    })
    .post('/invitations', admin, async (c) =>
      c.json(await invite(db, c.var.actor, await parseBody(c, invitationBody), originOf(c)), 201),
    )
    .delete('/invitations/:id', admin, async (c) => {
      await withdrawInvitation(db, c.var.actor, parseParams(c, idParams).id);
      return c.body(null, 204);
    })
    .post('/reset-links', admin, async (c) =>
      c.json(await issueResetLink(db, c.var.actor, await parseBody(c, resetLinkBody), originOf(c)), 201),
    )
    .get('/tokens', admin, async (c) => c.json(await listTokens(db)))
    .post('/tokens', admin, async (c) => c.json(await issueToken(db, c.var.actor, await parseBody(c, tokenBody)), 201))
    .delete('/tokens/:id', admin, async (c) => {
      await revokeToken(db, c.var.actor, parseParams(c, idParams).id);
      tokens.forget();
      return c.body(null, 204);
    });
}
