/** Passwords: hashed by better-auth's scrypt, never inside a transaction, and guessed only a few times. */
import { hashPassword, verifyPassword } from 'better-auth/crypto';
import { and, eq, lt, type SQL, sql } from 'drizzle-orm';
import { Refusal } from '@/lib/domain/refusal';
import { recordAction } from '@/lib/server/audit/record-action';
import type { Db, Transaction } from '@/lib/server/db/database';
import { accounts, links, passwordTries, sessions, users } from '@/lib/server/db/schema/access';
import { userActor } from './actors';
import { changeAccess } from './change-access';
import type { User } from './sessions';

const MOST_TRIES = 10;
const TRIES_WINDOW_MS = 15 * 60_000;

let lastHash: Promise<unknown> = Promise.resolve();

/** One hash takes 32 MB and a whole core, so they run one at a time. */
function inTurn<Result>(hashing: () => Promise<Result>): Promise<Result> {
  const result = lastHash.then(hashing);
  lastHash = result.catch(() => {});
  return result;
}

export const hashNewPassword = (password: string): Promise<string> => inTurn(() => hashPassword(password));

const credentialOf = (userId: string | typeof users.id): SQL | undefined =>
  and(eq(accounts.userId, userId), eq(accounts.providerId, 'credential'));

/** Also ends the person's sessions, and whatever else stood on the old password. */
export async function setPassword(tx: Transaction, { id, email }: User, hash: string): Promise<void> {
  await tx.delete(accounts).where(credentialOf(id));
  await tx.insert(accounts).values({ userId: id, accountId: id, providerId: 'credential', password: hash });
  await tx.delete(sessions).where(eq(sessions.userId, id));
  await tx.delete(links).where(eq(links.email, email));
  await tx.delete(passwordTries).where(eq(passwordTries.email, email));
}

export interface PasswordTry {
  email: string;
  password: string;
  /** The caller's network address. A stranger's guesses do not lock the owner out from elsewhere. */
  address: string;
}

/** Counted before the check, so that tries sent together cannot all slip under the limit. */
async function countTry(db: Db, { email, address }: PasswordTry): Promise<void> {
  const now = Date.now();
  await db.delete(passwordTries).where(lt(passwordTries.expiresAt, now));
  const [tries] = await db
    .insert(passwordTries)
    .values({ email, address, count: 1, expiresAt: now + TRIES_WINDOW_MS })
    .onConflictDoUpdate({
      target: [passwordTries.email, passwordTries.address],
      set: { count: sql`${passwordTries.count} + 1` },
    })
    .returning();
  if (tries && tries.count > MOST_TRIES) {
    const minutes = Math.ceil((tries.expiresAt - now) / 60_000);
    throw new Refusal(
      'too_many_requests',
      `Too many wrong passwords. Try again in ${minutes} min, or ask an admin for a reset link.`,
    );
  }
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
  await countTry(db, given);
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
    await tx.delete(passwordTries).where(and(eq(passwordTries.email, email), eq(passwordTries.address, address)));
    return then(tx, current.user);
  });
}
