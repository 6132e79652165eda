/** Passwords: hashed by better-auth's scrypt, never inside a transaction, and guessed only a few times. */

import { hashPassword, verifyPassword } from 'better-auth/crypto';
import { and, eq, lt, min, type SQL, sql, sum } from 'drizzle-orm';
import pLimit from 'p-limit';
import { LIMITS } from '@/lib/domain/limits';
import { type Refusal, tooMany } from '@/lib/domain/refusal';
import { userActor } from '@/lib/server/ledger/actions/actors';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import { subscriberOf } from '@/lib/server/platform/address';
import { storeTime } from '@/lib/server/platform/clock';
import type { Db, Transaction } from '@/lib/server/platform/db/database';
import { changeAccess } from './change-access';
import type { User } from './sessions';
import { accounts, links, passwordTries, sessions, users } from './tables';

const TRIES = LIMITS.wrongPasswords;

const hashes = pLimit(1);

/** One hash takes 32 MB and a whole core, so they run one at a time. */
function inTurn<Result>(hashing: () => Promise<Result>): Promise<Result> {
  const waiting = hashes.activeCount + hashes.pendingCount;
  if (waiting >= LIMITS.passwordsWaiting) throw tooMany('Too many people are signing in. Try again in a moment.', 5);
  return hashes(hashing);
}

export const hashNewPassword = (password: string): Promise<string> => inTurn(() => hashPassword(password));

const credentialOf = (userId: string | typeof users.id): SQL | undefined =>
  and(eq(accounts.userId, userId), eq(accounts.providerId, 'credential'));

export async function hasPassword(db: Db | Transaction, { id }: { id: string }): Promise<boolean> {
  return (await db.$count(accounts, credentialOf(id))) > 0;
}

/** Also ends the person's sessions, and whatever else stood on the password. */
export async function clearPassword(tx: Transaction, { id, email }: User): Promise<void> {
  await tx.delete(accounts).where(credentialOf(id));
  await tx.delete(sessions).where(eq(sessions.userId, id));
  await tx.delete(links).where(eq(links.email, email));
  await tx.delete(passwordTries).where(eq(passwordTries.email, email));
}

export async function setPassword(tx: Transaction, user: User, hash: string): Promise<void> {
  await clearPassword(tx, user);
  await tx.insert(accounts).values({ userId: user.id, accountId: user.id, providerId: 'credential', password: hash });
}

export interface PasswordTry {
  email: string;
  password: string;
  /** The caller's network address. A stranger's guesses do not lock the owner out from elsewhere. */
  address: string;
  /** The address may be a proxy's, so that barring it would bar everyone. */
  shared: boolean;
}

function refuseTries(until: number, advice = ''): Refusal {
  const seconds = Math.max(1, Math.ceil((until - storeTime()) / 1000));
  return tooMany(`Too many wrong passwords. Try again in ${Math.ceil(seconds / 60)} min${advice}.`, seconds);
}

/** One guess each at many emails. */
async function refuseSpraying(db: Db, address: string): Promise<void> {
  const [all] = await db
    .select({ tries: sum(sql`least(${passwordTries.count}, ${TRIES.perEmail})`), until: min(passwordTries.expiresAt) })
    .from(passwordTries)
    .where(eq(passwordTries.address, address));
  if (Number(all?.tries) >= TRIES.perAddress) throw refuseTries(all?.until ?? 0);
}

/** Counted before the check, so that tries sent together cannot all slip under the limit. */
async function countTry(db: Db, { email, shared }: PasswordTry, address: string): Promise<void> {
  const now = storeTime();
  await db.delete(passwordTries).where(lt(passwordTries.expiresAt, now));
  if (!shared) await refuseSpraying(db, address);
  const [tries] = await db
    .insert(passwordTries)
    .values({ email, address, count: 1, expiresAt: now + TRIES.minutes * 60_000 })
    .onConflictDoUpdate({
      target: [passwordTries.email, passwordTries.address],
      set: { count: sql`${passwordTries.count} + 1` },
    })
    .returning();
  if (tries && tries.count > TRIES.perEmail) throw refuseTries(tries.expiresAt, ', or ask an admin for a reset link');
}

async function findCredential(
  db: Db | Transaction,
  email: string,
): Promise<{ user: User; hash: string | null } | undefined> {
  const [found] = await db
    .select({ user: users, hash: accounts.password })
    .from(users)
    .innerJoin(accounts, credentialOf(users.id))
    .where(eq(users.email, email));
  return found;
}

/** Runs `then` in one transaction if the password is an active user's, and otherwise gives `undefined`. */
export async function withPassword<Result>(
  db: Db,
  given: PasswordTry,
  then: (tx: Transaction, user: User) => Promise<Result>,
): Promise<Result | undefined> {
  const { email, password, address } = given;
  const subscriber = subscriberOf(address);
  await countTry(db, given, subscriber);
  const hash = (await findCredential(db, email))?.hash;
  // An unknown email costs a hash too, so that the time taken does not tell who has an account.
  const right = hash ? await inTurn(() => verifyPassword({ hash, password })) : !(await hashNewPassword(password));

  return changeAccess(db, async (tx) => {
    const current = await findCredential(tx, email);
    if (!current) return undefined;
    if (!right || current.hash !== hash || current.user.disabled) {
      await recordAction(tx, userActor(current.user), { action: 'session.refused', detail: { address } });
      return undefined;
    }
    await tx.delete(passwordTries).where(and(eq(passwordTries.email, email), eq(passwordTries.address, subscriber)));
    return then(tx, current.user);
  });
}
