/** Commits, alone in a caller's transaction or grouped with whatever else is waiting. */
import { sql } from 'drizzle-orm';
import { noteCommit } from '@/lib/server/platform/db/bulk-pages';
import type { Database, Transaction } from '@/lib/server/platform/db/database';
import { type Change, commitStatement } from './statement';
import { isLostRace } from './writes';

/** Commits these changes, each to a different run, inside `tx`. Gives the ids of the runs that moved. */
export async function commitIn(tx: Transaction, changes: readonly Change[]): Promise<string[]> {
  const { text, values } = commitStatement(changes);
  const parts = text.split(/\$(\d+)/).map((part, at) => (at % 2 ? sql`${values[Number(part) - 1]}` : sql.raw(part)));
  return (await tx.execute<{ id: string }>(sql.join(parts))).map(({ id }) => id);
}

/** Characters of envelope after which a batch takes no more changes. */
const BATCH_SIZE = 2_000_000;
/** This many changes are worth the fixed cost of a statement. */
const FULL_BATCH = 10;

/** Resolves once the change is on disk: true, or false if the run had moved on or lost its place, and nothing was written. */
export type Commit = (change: Change) => Promise<boolean>;

type Waiting = { change: Change; contested: string[]; resolve(moved: boolean): void; reject(error: unknown): void };

/** The identities and shared keys among whose writes this change takes a place. */
const contestedBy = ({ writes }: Change): string[] =>
  writes.flatMap(({ nth, identity, sharedKey }) => (nth === undefined ? [] : [identity ?? [], sharedKey ?? []].flat()));

/** Takes the next batch out of `waiting`, and adds its names to `taken`. A change with a name that is taken stays behind. */
function takeBatch(waiting: Waiting[], taken: Set<string>): Waiting[] {
  const batch: Waiting[] = [];
  let size = 0;
  for (const next of waiting.splice(0)) {
    if (size > BATCH_SIZE || next.contested.some((name) => taken.has(name))) waiting.push(next);
    else {
      batch.push(next);
      for (const name of next.contested) taken.add(name);
      for (const event of next.change.events) size += event.envelope.length;
    }
  }
  // In id order, so that two servers' batches cannot deadlock.
  return batch.sort((a, b) => (a.change.run.id < b.change.run.id ? -1 : 1));
}

/**
 * Changes that arrive while a batch is in flight go in the next. Once enough are waiting they go at once, even beside
 * that batch, so that the database works on them while the server reads more requests.
 */
export function groupCommit(database: Database): Commit {
  const waiting: Waiting[] = [];
  const taken = new Set<string>();
  let inFlight = 0;

  async function commitBatch(batch: readonly Waiting[]): Promise<void> {
    try {
      const { text, values } = commitStatement(batch.map(({ change }) => change));
      const moved = new Set<string>();
      for (const [id] of await database.query<[string]>(text, values)) moved.add(id);
      for (const { change, resolve } of batch) resolve(moved.has(change.run.id));
    } catch (error) {
      // Nothing of the batch was written. On the next try the statement sees the other server's write.
      if (isLostRace(error)) waiting.unshift(...batch);
      else for (const { reject } of batch) reject(error);
    }
  }

  async function sendBatch(): Promise<void> {
    if (inFlight >= (waiting.length < FULL_BATCH ? 1 : 2)) return;
    const batch = takeBatch(waiting, taken);
    if (batch.length === 0) return;
    noteCommit();
    inFlight++;
    await commitBatch(batch);
    inFlight--;
    for (const { contested } of batch) for (const name of contested) taken.delete(name);
    void sendBatch();
  }

  function commitAlone(change: Change): Promise<boolean> {
    const committed = database.db.transaction(async (tx) => {
      if (!(await commitIn(tx, [change])).includes(change.run.id)) return false;
      for (const write of change.also) await write(tx);
      return true;
    });
    return committed.catch((error) => (isLostRace(error) ? false : Promise.reject(error)));
  }

  return (change) => {
    if (change.also.length > 0) return commitAlone(change);
    return new Promise((resolve, reject) => {
      const count = waiting.push({ change, contested: contestedBy(change), resolve, reject });
      if (count === 1) setImmediate(sendBatch);
      // After the code that is running now, which may be adding hundreds more.
      if (count === FULL_BATCH) process.nextTick(sendBatch);
    });
  };
}
