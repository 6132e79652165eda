/** The write that a held one is set beside. */
import type { Hold } from '@/lib/domain/log/event-note';
import { mayHaveHappened } from '@/lib/domain/writes/ruling';
import type { Write } from '@/lib/domain/writes/write';
import { placeKey } from '@/lib/server/ledger/place';
import { readWrite, writesLike } from '@/lib/server/ledger/writes';
import type { Database } from '@/lib/server/platform/db/database';

interface Lookalikes {
  /** The write to set beside the held one. */
  resembled: Write | undefined;
  /** Every write of its identity, itself included. */
  rows: Write[];
}

/** A write that was made or let through while this one waited matters more than the one that it was first held for. */
export async function lookalikesOf(database: Database, write: Write, { like }: Hold): Promise<Lookalikes> {
  const rows = await writesLike(database, { ...write, nth: 0 });
  const later = rows.filter(
    (row) =>
      row.identity === write.identity &&
      Math.max(row.at, row.releasedAt ?? 0) >= write.at &&
      placeKey(row) !== placeKey(write) &&
      mayHaveHappened(row),
  );
  const [latest] = later.sort((a, b) => b.at - a.at);
  return { rows, resembled: (write.outcome === 'held' && latest) || (like && (await readWrite(database, like))) };
}
