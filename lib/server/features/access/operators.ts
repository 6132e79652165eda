import { and, eq, inArray, isNull, or, sql } from 'drizzle-orm';
import type { Person } from '@/lib/api/cases/case-answers';
import type { Projects } from '@/lib/domain/access/projects';
import { may, USER_ROLES } from '@/lib/domain/access/roles';
import type { Db } from '@/lib/server/platform/db/database';
import { users } from './tables';

/** The people whom an inbox item in one of these projects can be handed to. */
export function listOperators(db: Db, projects: Projects): Promise<Person[]> {
  const roles = USER_ROLES.filter((role) => may(role, 'resolve'));
  const seeOne = projects
    ? or(isNull(users.projects), sql`${users.projects} && ${sql.param(projects, users.projects)}`)
    : undefined;
  return db
    .select({ id: users.id, name: users.name })
    .from(users)
    .where(and(inArray(users.role, roles), eq(users.disabled, false), seeOne))
    .orderBy(users.name);
}
