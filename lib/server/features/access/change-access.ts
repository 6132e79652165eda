import { and, eq, isNull, sql } from 'drizzle-orm';
import { seesAll } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { Refusal } from '@/lib/domain/refusal';
import { HOST } from '@/lib/server/ledger/actions/actors';
import type { Db, Transaction } from '@/lib/server/platform/db/database';
import { ADVISORY_LOCKS } from '@/lib/server/platform/db/locks';
import { tokens, users } from './tables';

/** Changes to people, sessions, links and tokens go one at a time, so that what one checks holds at its commit. */
export function changeAccess<Result>(db: Db, change: (tx: Transaction) => Promise<Result>): Promise<Result> {
  return db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(${ADVISORY_LOCKS.access})`);
    return change(tx);
  });
}

const activeAdmin = and(eq(users.role, 'admin'), eq(users.disabled, false));

/** One who is limited to projects cannot manage people, and so does not count. */
export async function hasAdmin(db: Db | Transaction): Promise<boolean> {
  return (await db.$count(users, and(activeAdmin, isNull(users.projects)))) > 0;
}

async function isStillAdmin(tx: Transaction, { kind, id, person, projects }: Actor): Promise<boolean> {
  if (person === HOST) return true;
  const [user] = await tx.select().from(users).where(eq(users.id, person));
  if (!seesAll({ projects: user?.projects ?? undefined }, projects)) return false;
  if (kind === 'user') return user?.role === 'admin' && !user.disabled;
  return (await tx.$count(tokens, and(eq(tokens.id, id), isNull(tokens.revokedAt)))) > 0;
}

/** An admin's change. The actor is checked again here, since they may have been removed after their request began. */
export function administer<Result>(
  db: Db,
  actor: Actor,
  change: (tx: Transaction) => Promise<Result>,
): Promise<Result> {
  return changeAccess(db, async (tx) => {
    if (!(await isStillAdmin(tx, actor))) throw new Refusal('forbidden', 'You are no longer an admin.');
    return change(tx);
  });
}
