/**
 * The one append path. A command gets a draft of one run, alone; what it changed is committed whole, or the command
 * is run again on the newer run. So a command may run more than once, and must act only through its draft.
 */

import { CAUSES, type RunState } from '@/lib/domain/driving/causes';
import { isRefusal } from '@/lib/domain/refusal';
import { byteCache } from '@/lib/server/platform/cache';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database } from '@/lib/server/platform/db/database';
import { OneAtATime } from '@/lib/server/platform/one-at-a-time';
import { CachedRun } from './cached-run';
import { groupCommit } from './commit';
import { Draft } from './draft';
import { absentRun, readRun } from './run-row';

export interface RunChange {
  runId: string;
  project: string;
  length: number;
  state: RunState;
  /** Another server committed it. */
  elsewhere?: true;
}

type Command<Result> = (run: Draft) => Result | Promise<Result>;

/** `fresh` says that the run was just read, or that no other server can move it. */
type View = { run: CachedRun; fresh: boolean };

type Observer = (run: Draft) => void;

export interface Ledger {
  /** `likelyNew` skips reading the run first. If it does exist, the commit finds out and the command runs again. */
  transact<Result>(runId: string, command: Command<Result>, likelyNew?: boolean): Promise<Result>;
  /** Lets `observer` add rows to any commit, such as an alert when a run becomes parked. It runs on every commit. */
  beforeCommit(observer: Observer): void;
  /** Commits, once they are on disk: each of this server's, and a moment later the latest of another's to each run. */
  changes: { subscribe(listener: (change: RunChange) => void): () => void };
  /** Takes word from another server on this database, with what it has committed lately, if anything. */
  hearPeer(changes: readonly RunChange[]): void;
  /** Whether another server has been heard from lately, or could not be heard if there were one. */
  hasPeers(): boolean;
  /** Writes the lease touches and replay markers that were answered without a commit. */
  flush(): Promise<void>;
}

const CACHE_BYTES = 48_000_000;
/** After this long without a word, the other servers are taken to be gone. */
const PEER_SILENCE_MS = 30_000;

let lastReading = 0;

/** The store's time, nudged by microseconds so that commands in one millisecond keep their order. */
function clock(runId: string): number {
  const now = storeTime(runId);
  lastReading = now > lastReading || now < lastReading - 1000 ? now : lastReading + 0.001;
  return lastReading;
}

/** A refusal is a command's outcome too, so long as it appended nothing: its other changes to the draft still count. */
async function outcomeOf<Result>(
  command: Command<Result>,
  draft: Draft,
): Promise<{ result?: Result; refusal?: Error }> {
  try {
    return { result: await command(draft) };
  } catch (error) {
    if (!isRefusal(error) || draft.events.length > 0) throw error;
    return { refusal: error };
  }
}

function isWorthKeeping({ row: { record, cause }, unsaved, isLong }: CachedRun): boolean {
  if (unsaved) return true;
  // A stock client has yet to release a run that has ended. The SDK sends nothing more.
  if (cause === 'closed') return record.lease !== undefined && !record.lease.sdk;
  return record.lease !== undefined || isLong;
}

export function createLedger(database: Database): Ledger {
  const commit = groupCommit(database);
  const cache = byteCache<CachedRun>(CACHE_BYTES, (run) => run.size);
  const turns = new OneAtATime();
  const unsaved = new Set<string>();
  const observers: Observer[] = [];
  const listeners = new Set<(change: RunChange) => void>();
  let peerHeardAt = Number.NEGATIVE_INFINITY;
  const hasPeers = (): boolean => database.cannotListen || performance.now() - peerHeardAt < PEER_SILENCE_MS;

  function tell(change: RunChange): void {
    for (const listener of listeners) listener(change);
  }

  /** The run stays out of the cache while in use, so that any failure leaves nothing half-changed there. */
  async function checkOut(runId: string, likelyNew: boolean): Promise<View> {
    const cached = cache.get(runId);
    cache.delete(runId);
    const fresh = database.engine === 'embedded';
    if (!cached && likelyNew) return { run: new CachedRun(database, absentRun(runId)), fresh };
    if (cached?.row.record.lease && !cached.contended) return { run: cached, fresh };
    // If the run may have moved, looking first is cheaper than a lost commit, after which its calls are all read again.
    const row = await readRun(database, runId);
    const run = cached ?? new CachedRun(database, row);
    run.catchUp(row);
    return { run, fresh: true };
  }

  /** Commits the draft. If the run had moved on, it writes nothing and gives the newer run. */
  async function save(run: CachedRun, draft: Draft): Promise<CachedRun | undefined> {
    for (const observer of observers) observer(draft);
    const change = draft.toChange();
    if (await commit(change)) {
      run.row = change.run;
      run.unsaved = false;
      const { id: runId, project, cause } = change.run;
      return void tell({ runId, project, length: draft.length, state: CAUSES[cause].state });
    }
    const row = await readRun(database, draft.id);
    if (draft.events.length > 0) return Object.assign(new CachedRun(database, row), { contended: true });
    run.catchUp(row);
    return run;
  }

  /** Saves what the command did, now or at the next flush. Gives the newer run instead if it acted on an old one. */
  async function settle({ run, fresh }: View, draft: Draft, refused: boolean): Promise<CachedRun | undefined> {
    const touched = draft.record !== run.row.record;
    // The driver's next request may go to another server, which cannot see a replay marker that is held back here.
    if (draft.needsCommit || (touched && !refused && hasPeers())) return save(run, draft);
    // Another server may have moved the run, and an answer must not rest on an old view of it.
    const row = !fresh && (refused || hasPeers()) ? await readRun(database, draft.id) : run.row;
    if (row.version !== run.row.version) {
      run.catchUp(row);
      return run;
    }
    if (!touched) return;
    run.row = { ...run.row, record: draft.record };
    run.unsaved = true;
    unsaved.add(draft.id);
  }

  async function execute<Result>(runId: string, command: Command<Result>, likelyNew: boolean): Promise<Result> {
    let view = await checkOut(runId, likelyNew);
    for (let isRerun = false; ; isRerun = true) {
      const draft = new Draft(view.run, clock(runId), isRerun);
      const { result, refusal } = await outcomeOf(command, draft);
      const newer = await settle(view, draft, refusal !== undefined);
      if (newer) {
        view = { run: newer, fresh: true };
        continue;
      }
      if (isWorthKeeping(view.run)) cache.set(runId, view.run);
      if (refusal) throw refusal;
      return result as Result;
    }
  }

  function transact<Result>(runId: string, command: Command<Result>, likelyNew = false): Promise<Result> {
    return turns.run(runId, () => execute(runId, command, likelyNew));
  }

  return {
    transact,
    beforeCommit: (observer) => void observers.push(observer),
    changes: {
      subscribe(listener) {
        listeners.add(listener);
        return () => void listeners.delete(listener);
      },
    },
    hearPeer(changes) {
      peerHeardAt = performance.now();
      for (const change of changes) {
        const cached = cache.peek(change.runId);
        const wanted = cached?.unsaved || change.state === 'in_flight' || (cached?.isLong && change.state !== 'closed');
        if (cached && wanted) cached.contended = true;
        else cache.delete(change.runId);
        tell(change);
      }
    },
    hasPeers,
    async flush() {
      const ids = [...unsaved].filter((id) => turns.isBusy(id) || cache.peek(id)?.unsaved);
      unsaved.clear();
      await Promise.all(ids.map((id) => transact(id, (run) => run.mustCommit())));
    },
  };
}
