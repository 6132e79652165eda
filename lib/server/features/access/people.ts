/** The people who can sign in. No admin can take away the last active admin. */

import { and, count, eq, exists, gt, isNull, ne, notInArray, or, sql } from 'drizzle-orm';
import type { InvitationView, People } from '@/lib/api/access/access';
import { sameProjects } from '@/lib/domain/access/projects';
import type { Actor, UserRole } from '@/lib/domain/access/roles';
import { Refusal } from '@/lib/domain/refusal';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import { storeTime } from '@/lib/server/platform/clock';
import type { Db, Transaction } from '@/lib/server/platform/db/database';
import { administer, hasAdmin } from './change-access';
import type { User } from './sessions';
import { accounts, links, sessions, tokens, users } from './tables';
import { revokeWhere } from './tokens';

export async function listPeople(db: Db): Promise<People> {
  const { id, name, email, role, projects, disabled, lastSignInAt } = users;
  const sso = sql<boolean>`${exists(
    db
      .select()
      .from(accounts)
      .where(and(eq(accounts.userId, id), ne(accounts.providerId, 'credential'))),
  )}`;
  const invitations = await db
    .select({
      id: links.id,
      email: links.email,
      role: links.role,
      projects: links.projects,
      expiresAt: links.expiresAt,
    })
    .from(links)
    .where(and(eq(links.kind, 'invitation'), gt(links.expiresAt, storeTime())))
    .orderBy(links.email);
  return {
    users: await db
      .select({ id, name, email, role, projects, disabled, lastSignInAt, sso, tokens: count(tokens.id) })
      .from(users)
      .leftJoin(tokens, and(eq(tokens.person, sql`${id}::text`), isNull(tokens.revokedAt)))
      .groupBy(id)
      .orderBy(disabled, sql`lower(${name})`),
    invitations: invitations as InvitationView[],
  };
}

async function existingUser(tx: Transaction, id: string): Promise<User> {
  const [user] = await tx.select().from(users).where(eq(users.id, id));
  if (!user) throw new Refusal('not_found', 'No user has this id.');
  return user;
}

/** Withdraws the links and tokens that a person issued and that would give them more than `role`. Agents keep theirs. */
export async function takeBackGrants(
  tx: Transaction,
  actor: Actor,
  id: string,
  role: UserRole | undefined,
): Promise<void> {
  if (role === 'admin') return;
  await tx.delete(links).where(eq(links.person, id));
  await revokeWhere(tx, actor, and(eq(tokens.person, id), notInArray(tokens.role, ['agent', role ?? 'agent'])));
}

/** The person's own tokens follow by themselves. A link that they issued would be a way round the limit, so it goes. */
export async function limitUser(tx: Transaction, actor: Actor, user: User, projects: string[] | null): Promise<void> {
  if (sameProjects(user.projects, projects)) return;
  await tx.update(users).set({ projects, updatedAt: new Date() }).where(eq(users.id, user.id));
  if (projects) await tx.delete(links).where(eq(links.person, user.id));
  const [from, to] = [user.projects, projects].map((names) => names?.join(', ') ?? 'every project');
  await recordAction(tx, actor, {
    action: 'user.change_projects',
    detail: { user: user.id, email: user.email, from, to },
  });
}

/** Whatever the person could use to keep what they are losing goes in the same commit. */
export function changeUser(
  db: Db,
  actor: Actor,
  id: string,
  change: { role?: UserRole; projects?: string[] | null; disabled?: boolean },
): Promise<void> {
  return administer(db, actor, async (tx) => {
    const before = await existingUser(tx, id);
    const { role = before.role, disabled = before.disabled } = change;
    const about = { user: before.id, email: before.email };

    if (change.projects !== undefined) await limitUser(tx, actor, before, change.projects);
    await tx.update(users).set({ role, disabled, updatedAt: new Date() }).where(eq(users.id, id));
    if (before.role === 'admin' && !before.projects && !(await hasAdmin(tx))) {
      throw new Refusal(
        'wrong_state',
        `${before.name} is the last admin${change.projects ? ' of every project' : ''}. Make someone else an admin first.`,
      );
    }
    if (role !== before.role) {
      await recordAction(tx, actor, { action: 'user.change_role', detail: { ...about, from: before.role, to: role } });
    }
    if (disabled !== before.disabled) {
      await recordAction(tx, actor, { action: disabled ? 'user.disable' : 'user.enable', detail: about });
    }

    if (disabled) {
      await tx.delete(sessions).where(eq(sessions.userId, id));
      await tx.delete(links).where(or(eq(links.person, before.id), eq(links.email, before.email)));
      await revokeWhere(tx, actor, eq(tokens.person, before.id));
    } else await takeBackGrants(tx, actor, before.id, role);
  });
}

export function signOutEverywhere(db: Db, actor: Actor, id: string): Promise<void> {
  return administer(db, actor, async (tx) => {
    const { email } = await existingUser(tx, id);
    await tx.delete(sessions).where(eq(sessions.userId, id));
    await recordAction(tx, actor, { action: 'user.sign_out', detail: { user: id, email } });
  });
}
