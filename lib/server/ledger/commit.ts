/** Commits, alone in a caller's transaction or grouped with whatever else is waiting. */
import { sql } from 'drizzle-orm';
import type { Database, Transaction } from '@/lib/server/db/database';
import { giveWay } from '@/lib/server/db/right-of-way';
import { type Change, commitStatement } from './statement';

/** Commits these changes, each to a different run, inside `tx`. Gives the ids of the runs that moved. */
export async function commitIn(tx: Transaction, changes: readonly Change[]): Promise<string[]> {
  const { text, values } = commitStatement(changes);
  const parts = text.split(/\$(\d+)/).map((part, at) => (at % 2 ? sql`${values[Number(part) - 1]}` : sql.raw(part)));
  return (await tx.execute<{ id: string }>(sql.join(parts))).map(({ id }) => id);
}

/** Characters of envelope after which a batch takes no more changes. */
const BATCH_SIZE = 2_000_000;

/** Resolves once the change is on disk: true, or false if the run had moved on and nothing was written. */
export type Commit = (change: Change) => Promise<boolean>;

/** One batch is in flight at a time, and whatever arrives meanwhile goes in the next. */
export function groupCommit(database: Database): Commit {
  const waiting: { change: Change; resolve(moved: boolean): void; reject(error: unknown): void }[] = [];
  let busy = false;

  async function flush(): Promise<void> {
    while (waiting.length > 0) {
      const turn = giveWay(waiting.length);
      if (turn) await turn;
      let size = 0;
      const full = waiting.findIndex(({ change }) => {
        for (const event of change.events) size += event.envelope.length;
        return size > BATCH_SIZE;
      });
      // In id order, so that two servers' batches cannot deadlock.
      const batch = waiting.splice(0, full + 1 || waiting.length);
      batch.sort((a, b) => (a.change.run.id < b.change.run.id ? -1 : 1));
      try {
        const { text, values } = commitStatement(batch.map(({ change }) => change));
        const moved = new Set<string>();
        for (const [id] of await database.query<[string]>(text, values)) moved.add(id);
        for (const { change, resolve } of batch) resolve(moved.has(change.run.id));
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    busy = false;
  }

  return (change) => {
    if (change.also.length > 0) {
      return database.db.transaction(async (tx) => {
        if (!(await commitIn(tx, [change])).includes(change.run.id)) return false;
        for (const write of change.also) await write(tx);
        return true;
      });
    }
    return new Promise((resolve, reject) => {
      waiting.push({ change, resolve, reject });
      if (!busy) setImmediate(flush);
      busy = true;
    });
  };
}
