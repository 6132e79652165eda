import { and, eq, inArray } from 'drizzle-orm';
import type { Person } from '@/lib/api/cases/case-answers';
import { may, USER_ROLES } from '@/lib/domain/access/roles';
import type { Db } from '@/lib/server/platform/db/database';
import { users } from './tables';

/** The people whom an inbox item can be handed to. */
export function listOperators(db: Db): Promise<Person[]> {
  const roles = USER_ROLES.filter((role) => may(role, 'resolve'));
  return db
    .select({ id: users.id, name: users.name })
    .from(users)
    .where(and(inArray(users.role, roles), eq(users.disabled, false)))
    .orderBy(users.name);
}
