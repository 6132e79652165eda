/** What an admin does to people, links and tokens. */
import type { Context } from 'hono';
import { ACCESS } from '@/lib/api/access/routes';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { invite, issueResetLink, withdrawInvitation } from './links';
import type { AccessNeeds } from './needs';
import { changeUser, listPeople, signOutEverywhere } from './people';
import { issueToken, listTokens, revokeToken } from './tokens';

/** What to build links on. Only an admin's request is asked, so the address they used is safe. */
export function originOf(c: Context<AppEnv>): string {
  return c.env.services.config.publicUrl ?? c.req.header('origin') ?? new URL(c.req.url).origin;
}

export function accessRoutes({ database: { db }, tokens }: AccessNeeds): App {
  return serve(ACCESS, {
    'GET /api/people': () => listPeople(db),
    'PATCH /api/people/:id': ({ actor, id, body }) => changeUser(db, actor, id, body).then(() => tokens.forget()),
    'DELETE /api/people/:id/sessions': ({ actor, id }) => signOutEverywhere(db, actor, id),
    'POST /api/invitations': ({ c, actor, body }) => invite(db, actor, body, originOf(c)),
    'DELETE /api/invitations/:id': ({ actor, id }) => withdrawInvitation(db, actor, id),
    'POST /api/reset-links': ({ c, actor, body }) => issueResetLink(db, actor, body, originOf(c)),
    'GET /api/tokens': ({ actor }) => listTokens(db, actor),
    'POST /api/tokens': ({ actor, body }) => issueToken(db, actor, body),
    'DELETE /api/tokens/:id': ({ actor, id }) => revokeToken(db, actor, id).then(() => tokens.forget()),
  });
}
