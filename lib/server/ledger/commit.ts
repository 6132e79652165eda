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

/** Resolves once the change is on disk: true, or false if the run had moved on or lost its place, and nothing was written. */
export type Commit = (change: Change) => Promise<boolean>;

type Waiting = { change: Change; resolve(moved: boolean): void; reject(error: unknown): void };

/** The identities and shared keys among whose writes this change takes a place. */
const contestedBy = ({ writes }: Change): string[] =>
  writes.flatMap(({ nth, identity, sharedKey }) => (nth === undefined ? [] : [identity ?? [], sharedKey ?? []].flat()));

/** Takes the next batch out of `waiting`. Of two changes that write one identity, the later waits for another batch. */
function takeBatch(waiting: Waiting[]): Waiting[] {
  const [batch, taken] = [[] as Waiting[], new Set<string>()];
  let size = 0;
  for (const next of waiting.splice(0)) {
    const names = contestedBy(next.change);
    if (size > BATCH_SIZE || names.some((name) => taken.has(name))) waiting.push(next);
    else {
      batch.push(next);
      for (const name of names) taken.add(name);
      for (const event of next.change.events) size += event.envelope.length;
    }
  }
  // In id order, so that two servers' batches cannot deadlock.
  return batch.sort((a, b) => (a.change.run.id < b.change.run.id ? -1 : 1));
}

/** One batch is in flight at a time, and whatever arrives meanwhile goes in the next. */
export function groupCommit(database: Database): Commit {
  const waiting: Waiting[] = [];
  let busy = false;

  async function flush(): Promise<void> {
    while (waiting.length > 0) {
      noteCommit();
      const batch = takeBatch(waiting);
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
    busy = false;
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
      waiting.push({ change, resolve, reject });
      if (!busy) setImmediate(flush);
      busy = true;
    });
  };
}
