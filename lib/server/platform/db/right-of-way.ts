/**
 * Shares one event loop between three kinds of work. A person's search takes a dozen statements, and would queue behind
 * every agent for each of them; so crowded commits wait for it, briefly. Bulk work takes small pages while agents write.
 * Only timing changes here, never what is read or written.
 */
import { setTimeout as sleep } from 'node:timers/promises';

/** Changes in one commit. Fewer leave the loop idle enough for everyone. */
const CROWD = 8;
/** The most that one commit waits for searches. */
const HOLD_MS = 10;
/** How long a commit counts as a sign that more will follow. */
const RECENT_MS = 100;

const searches = new Set<Promise<unknown>>();
let committedAt = Number.NEGATIVE_INFINITY;
let crowdedAt = Number.NEGATIVE_INFINITY;

export async function withRightOfWay<Result>(search: Promise<Result>): Promise<Result> {
  searches.add(search);
  return search.finally(() => searches.delete(search));
}

/** Call it before each commit of `waiting` changes. Gives something to wait for only if that commit should wait. */
export function giveWay(waiting: number): Promise<unknown> | undefined {
  committedAt = performance.now();
  if (waiting >= CROWD) crowdedAt = committedAt;
  if (searches.size === 0 || committedAt - crowdedAt > RECENT_MS) return undefined;
  return Promise.race([Promise.allSettled(searches), sleep(HOLD_MS)]);
}

/** How much of its usual page bulk work should take next. */
export function bulkPageSize(usual: number): number {
  return performance.now() - committedAt < RECENT_MS ? Math.ceil(usual / 20) : usual;
}
