/** Sessions and their cookies, by better-auth. None of its routes is exposed, so every sign-in is audited here. */

import { drizzleAdapter } from 'better-auth/adapters/drizzle';
import { createAuthEndpoint } from 'better-auth/api';
import { setSessionCookie } from 'better-auth/cookies';
import { betterAuth } from 'better-auth/minimal';
import { eq, lt } from 'drizzle-orm';
import { z } from 'zod';
import type { Actor, UserRole } from '@/lib/domain/access/roles';
import { userActor } from '@/lib/server/ledger/actions/actors';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import { storeTime } from '@/lib/server/platform/clock';
import type { Config } from '@/lib/server/platform/config';
import type { Db, Transaction } from '@/lib/server/platform/db/database';
import { hashSecret, newSecret } from './secret';
import { accounts, secrets, sessions, users } from './tables';

export type User = typeof users.$inferSelect;

/** `Set-Cookie` values. */
export type Cookies = string[];

export interface Sessions {
  actorOf(cookie: string): Promise<Actor | undefined>;
  /** `detail` says how and from where the person signed in. The session lasts `seconds`, or else 14 days. */
  start(tx: Transaction, user: User, detail: { method: string; address: string }, seconds?: number): Promise<Cookies>;
  end(tx: Transaction, actor: Actor, cookie: string): Promise<Cookies>;
}

const LIFETIME_SECONDS = 14 * 24 * 60 * 60;

// better-auth's own sign-in hashes the password in the middle of its queries. Inside our transaction, that would
// keep the embedded engine's one connection from every append for as long as the hash takes.
const startSession = createAuthEndpoint(
  '/start-session',
  { method: 'POST', body: z.object({ user: z.custom<User>() }) },
  async (ctx) => {
    const { user } = ctx.body;
    await setSessionCookie(ctx, { user, session: await ctx.context.internalAdapter.createSession(user.id) });
  },
);

async function storedSecret(db: Db): Promise<string> {
  const [stored] = await db
    .insert(secrets)
    .values({ name: 'session', value: newSecret() })
    .onConflictDoUpdate({ target: secrets.name, set: { name: 'session' } })
    .returning();
  return (stored as typeof secrets.$inferSelect).value;
}

export async function openSessions(db: Db, config: Config): Promise<Sessions> {
  const secret = config.sessionSecret ?? (await storedSecret(db));
  const options = {
    secret,
    baseURL: new URL(config.publicUrl ?? 'http://localhost').origin,
    telemetry: { enabled: false },
    // Its messages would hold a failed query's parameters.
    logger: { disabled: true },
    user: {
      additionalFields: { role: { type: 'string' }, disabled: { type: 'boolean' }, projects: { type: 'string[]' } },
    },
    session: { expiresIn: LIFETIME_SECONDS, disableSessionRefresh: true },
    // Cookies ignore ports, so two stores on one host need two names.
    advanced: {
      cookiePrefix: `drydock-${hashSecret(secret).slice(0, 6)}`,
      defaultCookieAttributes: { path: config.basePath || '/' },
      database: { generateId: false, validateSchema: false },
    },
  } as const;
  const plugins = [{ id: 'drydock', endpoints: { startSession } }];
  const adapter = (on: Db | Transaction): ReturnType<typeof drizzleAdapter> =>
    drizzleAdapter(on, { provider: 'pg', usePlural: true, schema: { users, sessions, accounts } });
  const reader = betterAuth({ ...options, database: adapter(db) });

  return {
    async actorOf(cookie) {
      const user = (await reader.api.getSession({ headers: new Headers({ cookie }) }))?.user;
      return user && !user.disabled ? userActor({ ...user, role: user.role as UserRole }) : undefined;
    },

    async start(tx, user, detail, expiresIn = LIFETIME_SECONDS) {
      const session = { ...options.session, expiresIn };
      const { api } = betterAuth({ ...options, session, plugins, database: adapter(tx) });
      const { headers } = await api.startSession({ body: { user }, returnHeaders: true });
      await tx.delete(sessions).where(lt(sessions.expiresAt, new Date()));
      await tx.update(users).set({ lastSignInAt: storeTime() }).where(eq(users.id, user.id));
      await recordAction(tx, userActor(user), { action: 'session.sign_in', detail });
      return headers.getSetCookie();
    },

    async end(tx, actor, cookie) {
      const { api } = betterAuth({ ...options, database: adapter(tx) });
      const { headers } = await api.signOut({ headers: new Headers({ cookie }), returnHeaders: true });
      await recordAction(tx, actor, { action: 'session.sign_out', detail: {} });
      return headers.getSetCookie();
    },
  };
}
