/**
 * Who a provider's identity is here, and with which role. An account belongs to one issuer and subject. An email opens
 * an existing account only once, and only if the provider has verified it. A refusal is committed like a sign-in.
 */
import { and, eq } from 'drizzle-orm';
import { emailAddress, personName, type SsoFailure } from '@/lib/api/access/access';
import type { Actor, UserRole } from '@/lib/domain/access/roles';
import { SSO_ACTOR, userActor } from '@/lib/server/ledger/actions/actors';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import type { Transaction } from '@/lib/server/platform/db/database';
import type { SsoConfig } from '@/lib/server/platform/sso-settings';
import { changeAccess } from './change-access';
import type { AccessNeeds } from './needs';
import { clearPassword, hasPassword } from './passwords';
import { limitUser, takeBackGrants } from './people';
import type { Cookies, User } from './sessions';
import type { Identity } from './sso-provider';
import { accounts, users } from './tables';

/** Someone in several groups gets the first of these. */
const STRONGEST_FIRST: UserRole[] = ['admin', 'operator', 'support', 'auditor'];

/** Groups are read only at sign-in, so this bounds how long a person outlasts their removal at the provider. */
const SESSION_SECONDS = 12 * 60 * 60;

function roleOf({ groups: mapped }: SsoConfig, { groups = [] }: Identity): UserRole | undefined {
  return STRONGEST_FIRST.find((role) => mapped.some((one) => one.role === role && groups.includes(one.group)));
}

/** Null for every project, and undefined if groups do not decide this. */
function projectsOf({ projectGroups }: SsoConfig, { groups = [] }: Identity): string[] | null | undefined {
  const given = projectGroups?.filter(({ group }) => groups.includes(group)).map(({ project }) => project);
  return given && (given.includes('*') ? null : [...new Set(given)].sort());
}

async function knownUser(tx: Transaction, { issuer, subject }: Identity): Promise<User | undefined> {
  const [found] = await tx
    .select({ user: users })
    .from(accounts)
    .innerJoin(users, eq(users.id, accounts.userId))
    .where(and(eq(accounts.providerId, issuer), eq(accounts.accountId, subject)));
  return found?.user;
}

/** The account for an identity that has never signed in: the one with its email, or a new one. */
async function enrol(tx: Transaction, sso: SsoConfig, who: Identity, role: UserRole): Promise<User | SsoFailure> {
  const { issuer, subject, emailVerified } = who;
  const email = emailAddress.safeParse(who.email).data;
  if (!email) return 'no_email';
  const [existing] = await tx.select().from(users).where(eq(users.email, email));
  if (!emailVerified && (existing || !sso.allowUnverifiedEmail)) return 'unverified_email';
  if (existing?.disabled) return 'disabled';
  if (existing && (await tx.$count(accounts, and(eq(accounts.userId, existing.id), eq(accounts.providerId, issuer))))) {
    return 'email_taken';
  }
  const name = personName.safeParse(who.name).data ?? email;
  const user =
    existing ?? ((await tx.insert(users).values({ name, email, emailVerified, role }).returning())[0] as User);
  await tx.insert(accounts).values({ userId: user.id, providerId: issuer, accountId: subject });
  await recordAction(tx, userActor(user), {
    action: existing ? 'user.link_sso' : 'user.join',
    detail: { email, issuer, subject },
  });
  return user;
}

async function followGroups(tx: Transaction, user: User, role: UserRole): Promise<User> {
  if (user.role === role) return user;
  await tx.update(users).set({ role, updatedAt: new Date() }).where(eq(users.id, user.id));
  const detail = { user: user.id, email: user.email, from: user.role, to: role };
  await recordAction(tx, SSO_ACTOR, { action: 'user.change_role', detail });
  await takeBackGrants(tx, SSO_ACTOR, user.id, role);
  return { ...user, role };
}

/** The cookies to set, or why there are none. */
export function signInBySso(
  { database, sessions }: AccessNeeds,
  sso: SsoConfig,
  who: Identity,
  address: string,
): Promise<Cookies | SsoFailure> {
  const [role, projects] = [roleOf(sso, who), projectsOf(sso, who)];
  return changeAccess(database.db, async (tx) => {
    const known = await knownUser(tx, who);
    async function refuse(reason: SsoFailure): Promise<SsoFailure> {
      const actor: Actor = known ? userActor(known) : SSO_ACTOR;
      const email = known?.email ?? emailAddress.safeParse(who.email).data;
      await recordAction(tx, actor, { action: 'session.refused', detail: { method: 'sso', reason, email, address } });
      return reason;
    }

    if (known?.disabled) return refuse('disabled');
    // Nothing says that they have been removed, so they keep what they have.
    if (!who.groups) return refuse('too_many_groups');
    if (!role || projects?.length === 0) {
      if (known) {
        await clearPassword(tx, known);
        await takeBackGrants(tx, SSO_ACTOR, known.id, undefined);
      }
      return refuse('no_group');
    }
    const user = known ?? (await enrol(tx, sso, who, role));
    if (typeof user === 'string') return refuse(user);
    // A password, or an open invitation or reset link, would be a way in that the provider cannot close.
    if (!known || (await hasPassword(tx, user))) await clearPassword(tx, user);
    if (projects !== undefined) await limitUser(tx, SSO_ACTOR, user, projects);
    const entering = { ...(await followGroups(tx, user, role)), ...(projects !== undefined && { projects }) };
    return sessions.start(tx, entering, { method: 'sso', address }, SESSION_SECONDS);
  });
}
