/** Every way to get a session. Each commits the session with its audit row, and returns the cookies to set. */
import { eq } from 'drizzle-orm';
import type { z } from 'zod';
import type { useLinkBody } from '@/lib/api/access/access';
import type { Actor, UserRole } from '@/lib/domain/access/roles';
import { badRequest, Refusal } from '@/lib/domain/refusal';
import { userActor } from '@/lib/server/ledger/actions/actors';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import type { Transaction } from '@/lib/server/platform/db/database';
import { changeAccess } from './change-access';
import { assertEmailFree, type Link, readLink } from './links';
import type { AccessNeeds } from './needs';
import { hashNewPassword, type PasswordTry, setPassword, withPassword } from './passwords';
import type { Cookies, User } from './sessions';
import { users } from './tables';

export async function signIn({ database, sessions }: AccessNeeds, given: PasswordTry): Promise<Cookies> {
  const cookies = await withPassword(database.db, given, (tx, user) =>
    sessions.start(tx, user, { method: 'password', address: given.address }),
  );
  if (!cookies) throw new Refusal('unauthorized', 'That email and password do not match an active account.');
  return cookies;
}

/** Ends the person's other sessions. */
export async function changePassword(
  { database: { db }, sessions }: AccessNeeds,
  actor: Actor,
  { current, password, address, shared }: { current: string } & Omit<PasswordTry, 'email'>,
): Promise<Cookies> {
  const [me] = actor.kind === 'user' ? await db.select().from(users).where(eq(users.id, actor.id)) : [];
  if (!me) throw new Refusal('forbidden', 'A token has no password.');
  const hash = await hashNewPassword(password);
  const cookies = await withPassword(db, { email: me.email, password: current, address, shared }, async (tx, user) => {
    await setPassword(tx, user, hash);
    await recordAction(tx, actor, { action: 'user.change_password', detail: {} });
    return sessions.start(tx, user, { method: 'password', address });
  });
  if (!cookies) throw badRequest('The password was not changed', [{ path: '$.current', message: 'is wrong' }]);
  return cookies;
}

type LinkUse = z.output<typeof useLinkBody> & { address: string };

/** The user that a link resets, or the one that it creates. */
async function userOf(tx: Transaction, link: Link, given: LinkUse): Promise<User> {
  const { name } = given;
  const email = link.email ?? given.email;
  const missing = (field: string): Refusal =>
    badRequest('The body is not valid', [{ path: `$.${field}`, message: 'is needed' }]);
  if (!email) throw missing('email');
  if (!link.role) return (await tx.select().from(users).where(eq(users.email, email)))[0] as User;
  if (!name) throw missing('name');
  await assertEmailFree(tx, email);
  return (
    await tx.insert(users).values({ name, email, role: link.role, projects: link.projects }).returning()
  )[0] as User;
}

export async function signInByLink({ database: { db }, sessions }: AccessNeeds, given: LinkUse): Promise<Cookies> {
  // Checked twice, so that a made-up link costs no hash.
  await readLink(db, given.secret);
  const hash = await hashNewPassword(given.password);
  return changeAccess(db, async (tx) => {
    const link = await readLink(tx, given.secret);
    const user = await userOf(tx, link, given);
    await setPassword(tx, user, hash);
    const action = link.kind === 'reset' ? 'user.reset_password' : 'user.join';
    await recordAction(tx, userActor(user), { action, detail: { email: user.email, link: link.kind } });
    return sessions.start(tx, user, { method: link.kind, address: given.address });
  });
}

export function signInToDemo({ database, sessions }: AccessNeeds, role: UserRole, address: string): Promise<Cookies> {
  return changeAccess(database.db, async (tx) => {
    const [user] = await tx
      .insert(users)
      .values({ name: `Demo ${role}`, email: `${role}@demo.example`, role })
      .onConflictDoUpdate({ target: users.email, set: { role, disabled: false } })
      .returning();
    return sessions.start(tx, user as User, { method: 'demo', address });
  });
}
