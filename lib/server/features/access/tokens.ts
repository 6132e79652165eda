/** Issuing, listing and revoking tokens. A token's text leaves here once and is never stored. */

import { randomUUID } from 'node:crypto';
import { and, desc, eq, inArray, isNull, or, type SQL, sql } from 'drizzle-orm';
import type { IssuedToken, TokenView } from '@/lib/api/access/access';
import { DEFAULT_PROJECT, onlyProject, sees } from '@/lib/domain/access/projects';
import type { Actor, Role } from '@/lib/domain/access/roles';
import { badRequest, Refusal } from '@/lib/domain/refusal';
import { HOST } from '@/lib/server/ledger/actions/actors';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import { storeTime } from '@/lib/server/platform/clock';
import type { Db, Transaction } from '@/lib/server/platform/db/database';
import { administer } from './change-access';
import { hashSecret, newSecret } from './secret';
import { tokens } from './tables';

interface NewToken {
  name: string;
  role: Role;
  project?: string;
}

/** No token sees more than whoever made it. */
function projectFor(actor: Actor, { role, project: named }: NewToken): string | undefined {
  const project = named ?? actor.home ?? (role === 'agent' ? (onlyProject(actor) ?? DEFAULT_PROJECT) : undefined);
  const refuse = (message: string): Refusal => badRequest('The token was not made', [{ path: '$.project', message }]);
  if (project && !sees(actor, project)) throw refuse('must be one of your projects');
  if (role === 'monitor' && (project || actor.projects))
    throw refuse('cannot limit a monitor, whose counts cover every project');
  return project;
}

export function issueToken(db: Db, actor: Actor, wanted: NewToken): Promise<IssuedToken> {
  const { name, role } = wanted;
  const project = projectFor(actor, wanted);
  const id = randomUUID();
  const token = `dd_${newSecret()}`;
  return administer(db, actor, async (tx) => {
    await tx.insert(tokens).values({
      id,
      name,
      role,
      project,
      hash: hashSecret(token),
      hint: token.slice(-4),
      // The host is nobody in particular, so a token that it issues stands for its own holder.
      person: actor.person === HOST ? id : actor.person,
      issuedBy: actor.name,
      createdAt: storeTime(),
    });
    await recordAction(tx, actor, {
      action: 'token.create',
      detail: { token: id, name, role, project: wanted.project },
    });
    return { id, token };
  });
}

/** Someone who is limited manages their projects' tokens, and their own, which see what they do. */
function managedBy({ projects, person, home }: Actor): SQL | undefined {
  const own = home ? undefined : and(isNull(tokens.project), eq(tokens.person, person));
  return projects && or(inArray(tokens.project, projects), own);
}

/** Live tokens first. */
export function listTokens(db: Db, actor: Actor): Promise<TokenView[]> {
  const { id, name, role, project, hint, issuedBy, createdAt, lastUsedAt, revokedAt } = tokens;
  return db
    .select({ id, name, role, project, hint, issuedBy, createdAt, lastUsedAt, revokedAt })
    .from(tokens)
    .where(managedBy(actor))
    .orderBy(sql`${revokedAt} desc nulls first`, desc(createdAt));
}

/** Revokes the live tokens that match, and returns how many there were. */
export async function revokeWhere(tx: Transaction, actor: Actor, matching: SQL | undefined): Promise<number> {
  const revoked = await tx
    .update(tokens)
    .set({ revokedAt: storeTime() })
    .where(and(matching, isNull(tokens.revokedAt)))
    .returning({ token: tokens.id, name: tokens.name, role: tokens.role });
  for (const detail of revoked) await recordAction(tx, actor, { action: 'token.revoke', detail });
  return revoked.length;
}

export function revokeToken(db: Db, actor: Actor, id: string): Promise<void> {
  return administer(db, actor, async (tx) => {
    if (!(await revokeWhere(tx, actor, and(eq(tokens.id, id), managedBy(actor)))))
      throw new Refusal('not_found', 'No live token has this id.');
  });
}
