/**
 * Keeps the search index up with the logs, in short statements and away from the append path. A run is due while its
 * log is longer than its index, so nothing is lost by a restart. The newest come first, then those behind the cursor;
 * and since a commit can land later than any cursor would wait, a slow sweep also passes over every run.
 */

import { setTimeout as sleep } from 'node:timers/promises';
import type { Actor } from '@/lib/domain/access/roles';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { activitySlot } from '@/lib/server/ledger/run-row';
import { storeTime } from '@/lib/server/platform/clock';
import { notingMasks } from '@/lib/server/visibility/payloads';
import { type Reader, showEvent } from '@/lib/server/visibility/shown-events';
import { type IndexWrite, readCursor, readIndexedRuns, writeIndex } from './index-store';
import { pruneIndex } from './prune-index';
import { addEvent } from './run-indexer';

export const INDEX_INTERVAL_MS = 250;

/** Everyone searches one index, so it holds only what the least trusted reader sees. */
export const INDEX_READER: Actor = { kind: 'token', id: 'search', name: 'search', role: 'support', person: 'search' };

/** The cursor stays this far behind the clock, for commits that are on their way. */
const SETTLED_MS = 3000;
/** Bounds on one statement. */
const MOST = { runs: 32, scanned: 256, events: 512, bytes: 500_000, terms: 3000 };
/** Above this many commits a second, indexing takes only `BUSY_SHARE` of the time, and catches up afterwards. */
const BUSY_COMMITS = 600;
const BUSY_SHARE = 0.04;
/** A page starts once nothing has been committed for `quietMs`, so that it seldom lands among an agent's steps. */
const LULL = { quietMs: 5, longestWaitMs: 40 };
/** Of one turn of the job, which a shutdown waits for. */
const TURN_MS = 500;
const NO_ID = '00000000-0000-0000-0000-000000000000';

type Due = [id: string, length: number];
type Scanned = [id: string, length: number, slot: number, due: boolean];

const scan = (runs: string): string =>
  `select id, length, slot, length > coalesce((select length from search_runs where run_id = id), 0) from (${runs}) as run`;
const RUNS = 'select id, length, slot from runs';
const NEWEST = scan(`${RUNS} where slot >= $1 order by slot desc limit ${4 * MOST.scanned}`);
const FROM_CURSOR = scan(`${RUNS} where slot >= $1 order by slot fetch first ${MOST.scanned} rows with ties`);
const SWEEP = scan(`${RUNS} where id > $1 order by id limit ${MOST.scanned}`);
const QUEUED = `select run_id, coalesce((select length from runs where id = run_id), 0) from search_runs
  where queued order by run_id limit ${MOST.runs}`;

/** The next events of each run, up to a total size. The first is given however large it is. */
const NEXT_EVENTS = `
  select id, hash, note, envelope from (
    select id, event.*, sum(size) over (rows unbounded preceding) - size as earlier
    from unnest($1::uuid[], $2::int[], $3::int[]) as wanted (id, first, before), lateral (
      select hash, note, envelope, octet_length(envelope) as size from events
      where run_id = id and seq >= first and seq < before order by seq
    ) as event
  ) as page where earlier < ${MOST.bytes}`;

const dueOf = (runs: Scanned[]): Due[] => runs.filter(([, , , due]) => due).map(([id, length]) => [id, length]);

/** Indexes a page of these runs' events, and leaves queued those that are still behind. False if another writer came first. */
async function indexPage(reader: Reader, due: readonly Due[]): Promise<boolean> {
  const { database } = reader;
  const lengths = new Map(due);
  let version: number | undefined = (await readCursor(database)).version;
  // After the cursor is read, or this server could fill an index that another has just emptied with values it now masks.
  await reader.tools.refresh();
  const runs = new Map((await readIndexedRuns(database, [...lengths.keys()])).map((run) => [run.id, run]));
  const starts = [...runs.values()].map(({ length }) => length);
  const ends = [...lengths.values()].map((end, at) =>
    Math.min(end, (starts[at] ?? 0) + Math.floor(MOST.events / runs.size)),
  );
  const events = await database.query<[string, string, string, string]>(NEXT_EVENTS, [[...runs.keys()], starts, ends]);

  const { maskOf, saveHidden } = await notingMasks(reader, [...runs.keys()]);
  let write: IndexWrite = { chunks: [], runs: [] };
  async function flush(room: number): Promise<void> {
    if (write.chunks.reduce((sum, [, { terms }]) => sum + terms.size, 0) < room) return;
    await saveHidden();
    if (version !== undefined) version = await writeIndex(database, version, write);
    write = { chunks: [], runs: [] };
  }
  for (const run of runs.values()) {
    const own = events.filter(([id]) => id === run.id);
    for (const [, hash, note, envelope] of own) {
      for (const chunk of addEvent(
        run,
        showEvent(maskOf(run.id), { runId: run.id, seq: run.length }, hash, envelope),
        JSON.parse(note),
      )) {
        write.chunks.push([run.id, chunk]);
        await flush(MOST.terms);
      }
    }
    if (own.length > 0) write.chunks.push([run.id, run.chunk]);
    // The first run is always given an event if it has one. With none, its log has a hole, and asking again is useless.
    const stuck = own.length === 0 && events.length === 0;
    write.runs.push([run, run.length < (lengths.get(run.id) ?? 0) && !stuck]);
    await flush(MOST.terms);
  }
  await flush(0);
  return version !== undefined;
}

let worksAhead = 0;

/** While `work` runs, indexing takes as little time as it does beside busy agents. */
export function aheadOfIndexing<Result>(work: () => Promise<Result>): Promise<Result> {
  worksAhead++;
  return work().finally(() => worksAhead--);
}

/** One turn of the indexing job. */
export function createIndexer({ database, tools, ledger, jobs }: Kernel): () => Promise<void> {
  const reader = { database, tools, actor: INDEX_READER };
  let commits = 0;
  let countedFrom = performance.now();
  let busy = false;
  let sweptTo = NO_ID;
  let turns = 0;
  /** Set once another server has written first. This one then waits until that one pauses, or each could undo the other for ever. */
  let rivalVersion: number | undefined;
  let lastCommit = 0;
  ledger.changes.subscribe(() => {
    commits++;
    lastCommit = performance.now();
  });

  async function lull(): Promise<void> {
    const until = performance.now() + LULL.longestWaitMs;
    while (performance.now() < Math.min(until, lastCommit + LULL.quietMs)) await sleep(LULL.quietMs);
  }

  function isBusy(): boolean {
    const elapsed = performance.now() - countedFrom;
    if (elapsed < 100) return busy;
    busy = worksAhead > 0 || (commits / elapsed) * 1000 > BUSY_COMMITS;
    [commits, countedFrom] = [0, performance.now()];
    return busy;
  }

  /** False if it stopped early. */
  async function index(due: readonly Due[]): Promise<boolean> {
    // First, so that the index never has an event and also, from before it, a value that the event masks.
    const pruned = await pruneIndex(reader, jobs.stopping);
    if (pruned === 'rival') rivalVersion = 0;
    if (pruned !== 'done') return false;
    for (let at = 0; at < due.length; at += MOST.runs) {
      if (!busy) await lull();
      if (!(await indexPage(reader, due.slice(at, at + MOST.runs)))) rivalVersion = 0;
      if (rivalVersion !== undefined || isBusy()) return false;
    }
    return true;
  }

  /** Gives whether there is more to do. */
  async function catchUp(): Promise<boolean> {
    const settled = activitySlot(storeTime() - SETTLED_MS);
    const queued = await database.query<Due>(QUEUED);
    if (!(await index(queued))) return true;
    const { slot } = await readCursor(database);
    const runs = (await database.query<Scanned>(FROM_CURSOR, [slot])).filter(([, , at]) => at < settled);
    if (runs.length === 0) return queued.length > 0;
    if (!(await index(dueOf(runs)))) return true;
    // If the cursor was put back meanwhile, it stays there.
    const now = await readCursor(database);
    const next = runs.reduce((last, [, , at]) => Math.max(last, at), slot) + 1;
    if (now.slot === slot) await writeIndex(database, now.version, { chunks: [], runs: [], slot: next });
    return true;
  }

  async function sweep(): Promise<void> {
    const runs = await database.query<Scanned>(SWEEP, [sweptTo]);
    if (await index(dueOf(runs))) sweptTo = runs.at(-1)?.[0] ?? NO_ID;
  }

  return async () => {
    if (rivalVersion !== undefined) {
      const { version } = await readCursor(database);
      rivalVersion = version === rivalVersion ? undefined : version;
      return;
    }
    const began = performance.now();
    if (isBusy()) {
      await catchUp();
      return sleep(Math.min((performance.now() - began) / BUSY_SHARE, 4 * TURN_MS));
    }
    await index(dueOf(await database.query<Scanned>(NEWEST, [activitySlot(storeTime() - SETTLED_MS)])));
    while (rivalVersion === undefined && !isBusy() && performance.now() - began < TURN_MS) {
      if (await catchUp()) continue;
      if (turns++ % 4 === 0) await sweep();
      return;
    }
  };
}
