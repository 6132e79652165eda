/** One-time links: the first admin's, invitations and password resets. A new link replaces the person's older one. */

import { and, eq, gt, lt, or } from 'drizzle-orm';
import type { IssuedLink, LinkKind, LinkView } from '@/lib/api/access/access';
import { paths } from '@/lib/api/paths';
import type { Actor, UserRole } from '@/lib/domain/access/roles';
import { Refusal } from '@/lib/domain/refusal';
import { MACHINE_ACTOR } from '@/lib/server/ledger/actions/actors';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import { storeTime } from '@/lib/server/platform/clock';
import type { Db, Transaction } from '@/lib/server/platform/db/database';
import { administer, changeAccess, hasAdmin } from './change-access';
import { hashSecret, newSecret } from './secret';
import { links, users } from './tables';

const DAY_MS = 24 * 60 * 60_000;
const LIFETIME_MS: Record<LinkKind, number> = { setup: DAY_MS, invitation: 7 * DAY_MS, reset: DAY_MS };

export type Link = LinkView & { projects?: string[] | null };

async function addLink(tx: Transaction, actor: Actor, link: Link, origin: string): Promise<IssuedLink> {
  const secret = newSecret();
  const expiresAt = storeTime() + LIFETIME_MS[link.kind];
  await tx
    .delete(links)
    .where(or(lt(links.expiresAt, storeTime()), link.email ? eq(links.email, link.email) : undefined));
  await tx.insert(links).values({ ...link, hash: hashSecret(secret), person: actor.person, expiresAt });
  return { url: origin + (link.kind === 'reset' ? paths.reset(secret) : paths.join(secret)), expiresAt };
}

/** Nothing, once there is an admin. */
export function issueSetupLink(db: Db, origin: string): Promise<IssuedLink | undefined> {
  return changeAccess(db, async (tx) =>
    (await hasAdmin(tx))
      ? undefined
      : addLink(tx, MACHINE_ACTOR, { kind: 'setup', email: null, role: 'admin' }, origin),
  );
}

const refuseEmail = (message: string): Refusal =>
  new Refusal('bad_request', `That email ${message}.`, { problems: [{ path: '$.email', message }] });

export async function assertEmailFree(tx: Transaction, email: string): Promise<void> {
  if (await tx.$count(users, eq(users.email, email))) throw refuseEmail('already has an account');
}

export function invite(
  db: Db,
  actor: Actor,
  detail: { email: string; role: UserRole; projects?: string[] | null },
  origin: string,
): Promise<IssuedLink> {
  return administer(db, actor, async (tx) => {
    await assertEmailFree(tx, detail.email);
    const link = await addLink(tx, actor, { kind: 'invitation', ...detail }, origin);
    await recordAction(tx, actor, { action: 'invitation.create', detail });
    return link;
  });
}

export function withdrawInvitation(db: Db, actor: Actor, id: string): Promise<void> {
  return administer(db, actor, async (tx) => {
    const [detail] = await tx
      .delete(links)
      .where(and(eq(links.id, id), eq(links.kind, 'invitation')))
      .returning({ email: links.email, role: links.role });
    if (!detail) throw new Refusal('not_found', 'No open invitation has this id.');
    await recordAction(tx, actor, { action: 'invitation.withdraw', detail });
  });
}

export function issueResetLink(
  db: Db,
  actor: Actor,
  { email }: { email: string },
  origin: string,
): Promise<IssuedLink> {
  return administer(db, actor, async (tx) => {
    const [user] = await tx.select().from(users).where(eq(users.email, email));
    if (!user) throw refuseEmail('has no account');
    if (user.disabled) throw refuseEmail('belongs to a disabled account');
    const link = await addLink(tx, actor, { kind: 'reset', email, role: null }, origin);
    await recordAction(tx, actor, { action: 'user.reset_link', detail: { user: user.id, email } });
    return link;
  });
}

export async function readLink(db: Db | Transaction, secret: string): Promise<Link> {
  const [link] = await db
    .select({ kind: links.kind, email: links.email, role: links.role, projects: links.projects })
    .from(links)
    .where(and(eq(links.hash, hashSecret(secret)), gt(links.expiresAt, storeTime())));
  if (!link || (link.kind === 'setup' && (await hasAdmin(db)))) {
    throw new Refusal('not_found', 'This link has been used, has expired or was withdrawn.');
  }
  return link;
}
