/** The people who can sign in. Once there is an active admin, there always is one. */
import { and, count, eq, gt, isNull, notInArray, or, sql } from 'drizzle-orm';
import type { InvitationView, People } from '@/lib/api/access';
import { Refusal } from '@/lib/domain/refusal';
import type { Actor, UserRole } from '@/lib/domain/roles';
import { recordAction } from '@/lib/server/audit/record-action';
import type { Db } from '@/lib/server/db/database';
import { links, sessions, tokens, users } from '@/lib/server/db/schema/access';
import { administer, hasAdmin } from './change-access';
import { revokeWhere } from './tokens';

export async function listPeople(db: Db): Promise<People> {
  const { id, name, email, role, disabled, lastSignInAt } = users;
  const invitations = await db
    .select({ id: links.id, email: links.email, role: links.role, expiresAt: links.expiresAt })
    .from(links)
    .where(and(eq(links.kind, 'invitation'), gt(links.expiresAt, Date.now())))
    .orderBy(links.email);
  return {
    users: await db
      .select({ id, name, email, role, disabled, lastSignInAt, tokens: count(tokens.id) })
      .from(users)
      .leftJoin(tokens, and(eq(tokens.person, sql`${id}::text`), isNull(tokens.revokedAt)))
      .groupBy(id)
      .orderBy(disabled, sql`lower(${name})`),
    invitations: invitations as InvitationView[],
  };
}

/** Whatever the person could use to keep what they are losing goes in the same commit. */
export function changeUser(
  db: Db,
  actor: Actor,
  id: string,
  change: { role?: UserRole; disabled?: boolean },
): Promise<void> {
  return administer(db, actor, async (tx) => {
    const [before] = await tx.select().from(users).where(eq(users.id, id));
    if (!before) throw new Refusal('not_found', 'No user has this id.');
    const { role = before.role, disabled = before.disabled } = change;
    const about = { user: before.id, email: before.email };
    const theirTokens = eq(tokens.person, before.id);
    const issuedByThem = eq(links.person, before.id);

    await tx.update(users).set({ role, disabled, updatedAt: new Date() }).where(eq(users.id, id));
    if (before.role === 'admin' && !(await hasAdmin(tx))) {
      throw new Refusal('wrong_state', `${before.name} is the last admin. Make someone else an admin first.`);
    }
    if (role !== before.role) {
      await recordAction(tx, actor, { action: 'user.change_role', detail: { ...about, from: before.role, to: role } });
    }
    if (disabled !== before.disabled) {
      await recordAction(tx, actor, { action: disabled ? 'user.disable' : 'user.enable', detail: about });
    }

    if (disabled) {
      await tx.delete(sessions).where(eq(sessions.userId, id));
      await tx.delete(links).where(or(issuedByThem, eq(links.email, before.email)));
      await revokeWhere(tx, actor, theirTokens);
    } else if (role !== 'admin') {
      await tx.delete(links).where(issuedByThem);
      await revokeWhere(tx, actor, and(theirTokens, notInArray(tokens.role, ['agent', role])));
    }
  });
}
