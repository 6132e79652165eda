/**
 * Never pay twice. The stock LangChain client replays only a thread's first path, so a retried later turn asks for its
 * writes again at new positions. These rules tell a retry from a new request, and answer a retry with copies of what
 * already happened. In doubt they copy: a skipped payment is easier to repair than a double one.
 * `docs/never-pay-twice.md` states them for users.
 */
import { type Call, type CallIndex, changesThings, succeeded } from './calls';
import { addRange, inRanges, type Ranges } from './ranges';

/** What a thread remembers besides its calls. Its size does not grow with the number of steps. */
export interface Turns {
  count: number;
  answered: Ranges;
  lastAnswered?: { turn: number; at: number };
  /** Writes before this position are claimed, except those that are `held`. */
  claimedBefore: number;
  /** Writes that a person closed, which stay unclaimed until an attempt has received them and a turn is answered. */
  held: readonly { seq: number; at: number; received?: true }[];
}

export const NO_TURNS: Turns = { count: 0, answered: [], claimedBefore: 0, held: [] };

/** An attempt's place in its turn. */
export interface TurnCursor {
  turn: number;
  /** The step whose result it last received. Following `prev` from there gives all that it has used. */
  last?: number;
  /** The model answer that it is acting on was a copy. */
  onCopy?: true;
}

export interface Thread {
  calls: CallIndex;
  turns: Turns;
  now: number;
  windowMs: number;
}

type Request = Pick<Call, 'call' | 'digest'>;

/** Which turn an attempt belongs to when its first step is at a new position. A new turn is `turns.count + 1`. */
export function joinTurn({ calls, turns, now, windowMs }: Thread, first: Request): TurnCursor {
  // Only a checkpoint resume starts with a tool. It is acting on the latest model answer.
  const resuming = first.call !== 'model';
  const step = calls.all.findLast((call) => (resuming ? call.call === 'model' : call.digest === first.digest));
  if (step?.turn !== undefined) {
    const { turn } = step;
    if (resuming) return { turn, last: step.seq };
    const justAnswered = turns.lastAnswered?.turn === turn && now - turns.lastAnswered.at < windowMs;
    if (justAnswered || !inRanges(turns.answered, turn)) return { turn, last: step.prev };
  }
  return { turn: turns.count + 1 };
}

/** A call either is a copy, or runs: under a failed write's key, as a repeat of an earlier write, or simply. */
export interface Ruling {
  copyOf?: Call;
  retryOf?: Call;
  repeats?: Call;
}

export function ruleOn(thread: Thread, cursor: TurnCursor, request: Request): Ruling {
  const turn = thread.calls.turn(cursor.turn);
  const used = thread.calls.usedThrough(cursor.last);
  const results = turn.results.get(request.digest) ?? [];
  const unused = results[used.get(request.digest) ?? 0];

  // Answers and reads are copied only to lead a retry back to its write. Otherwise a balance would go stale.
  if (request.call === 'model') return { copyOf: turn.writes.length > 0 ? unused : undefined };
  if (request.call === 'read') return { copyOf: cursor.onCopy && unused };
  if (unused) return { copyOf: unused };

  const equal = thread.calls.writesLike(request.digest);
  const elsewhere = (write: Call): boolean =>
    write.turn !== cursor.turn && succeeded(write) && !results.includes(write);
  const unclaimed = equal.find((write) => isUnclaimed(thread, write) && elsewhere(write));
  if (unclaimed) return { copyOf: unclaimed };

  // A failure stays the same write until it succeeds, even if another turn has tried it again meanwhile.
  const own = equal.findLast((write) => write.turn === cursor.turn);
  if (own?.outcome === 'failed') {
    const last = equal.reduce((tried, write) => (write.retryOf === tried.seq ? write : tried), own);
    const workedAround = turn.writes.some(
      ({ call, digest, nth }) => call.seq > own.seq && nth >= (used.get(digest) ?? 0),
    );
    if (workedAround && !own.retry) return { copyOf: own };
    if (!succeeded(last)) return { retryOf: last };
    if (!results.includes(last)) return { copyOf: last };
  }
  const latest = equal.at(-1);
  if (latest?.outcome === 'failed' && isUnclaimed(thread, latest)) return { retryOf: latest };
  return { repeats: request.call === 'write' ? equal.findLast(elsewhere) : undefined };
}

function isUnclaimed({ turns, now, windowMs }: Thread, write: Call): boolean {
  if (now - (write.at ?? 0) >= windowMs) return false;
  return write.seq >= turns.claimedBefore || turns.held.some(({ seq }) => seq === write.seq);
}

/** The cursor once the attempt has been given the result of `step`: live, replayed or copied. */
export function advance(cursor: TurnCursor | undefined, step: Call, copied: boolean): TurnCursor | undefined {
  if (step.turn === undefined) return cursor;
  return { turn: step.turn, last: step.seq, onCopy: step.call === 'model' ? copied || undefined : cursor?.onCopy };
}

/** The thread once an attempt has been given the result of `step`. */
export function receive(turns: Turns, step: Call): Turns {
  const seq = step.copyOf ?? step.seq;
  if (!turns.held.some((write) => write.seq === seq)) return turns;
  return { ...turns, held: turns.held.map((write) => (write.seq === seq ? { ...write, received: true } : write)) };
}

/** The thread once a person has closed `step`, whose result no attempt has seen. */
export function hold(turns: Turns, step: Pick<Call, 'seq' | 'call'>, now: number): Turns {
  return changesThings(step.call) ? { ...turns, held: [...turns.held, { seq: step.seq, at: now }] } : turns;
}

/** The thread once the turn of `step` has ended well on it, with `length` events in the log. */
export function answer({ calls, turns, now, windowMs }: Thread, step: Call, length: number): Turns {
  const { turn } = step;
  if (turn === undefined) return turns;
  // Replaying an answer does not restart the window, or a request sent daily would never be new.
  const before = turns.lastAnswered?.turn === turn ? turns.lastAnswered.at : undefined;
  const at = before === undefined ? now : Math.max(before, calls.original(step).at ?? now);
  return {
    count: turns.count,
    answered: addRange(turns.answered, turn),
    lastAnswered: { turn, at },
    claimedBefore: length,
    held: turns.held.filter((write) => !write.received && now - write.at < windowMs),
  };
}
