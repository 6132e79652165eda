/**
 * A client replays only a thread's first path, so a retried later turn asks for its calls again at new
 * positions. These rules tell a retry from a new request, and lead a retry back to the writes that it has already made.
 * What then becomes of each write is decided in `writes/ruling.ts`.
 */
import { type Call, type CallIndex, changesThings } from './calls';
import { addRange, inRanges, type Ranges } from './ranges';

/** What a thread remembers besides its calls. Its size does not grow with the number of steps. */
export interface Turns {
  count: number;
  answered: Ranges;
  lastAnswered?: { turn: number; at: number };
  /** Writes before this position are claimed, except those in `resolved`. */
  claimedBefore: number;
  /** Writes that a person closed, which stay unclaimed until an attempt has received them and a turn is answered. */
  resolved: readonly { seq: number; at: number; received?: true }[];
}

export const NO_TURNS: Turns = { count: 0, answered: [], claimedBefore: 0, resolved: [] };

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

type Request = Pick<Call, 'call' | 'digest' | 'invoke'>;

/** What the application passed to the invoke counts for more than the prompt, which may hold a date or a summary. */
function isSameRequest(call: Call, { digest, invoke }: Request): boolean {
  return invoke && call.invoke ? call.invoke === invoke : call.digest === digest;
}

function turnOfFirstStep({ calls, turns, now, windowMs }: Thread, first: Request): TurnCursor {
  // Only a resume starts with a tool. It is acting on the latest model answer, unless it repeats an earlier resume.
  const resuming = first.call !== 'model';
  const same =
    resuming && first.invoke && calls.all.find(({ call, invoke }) => call !== 'model' && invoke === first.invoke);
  if (same && same.turn !== undefined) return { turn: same.turn, last: same.prev };
  const step = calls.all.findLast((call) => call.call === 'model' && (resuming || isSameRequest(call, first)));
  if (step?.turn !== undefined) {
    const { turn } = step;
    if (resuming) return { turn, last: step.seq };
    const justAnswered = turns.lastAnswered?.turn === turn && now - turns.lastAnswered.at < windowMs;
    if (justAnswered || !inRanges(turns.answered, turn))
      return { turn, last: first.invoke && step.invoke ? undefined : step.prev };
  }
  return { turn: turns.count + 1 };
}

/** The attempt's place for a call at a new position, and the thread with that turn counted. */
export function joinTurn(
  thread: Thread,
  cursor: TurnCursor | undefined,
  request: Request,
): { cursor: TurnCursor; turns: Turns } {
  const joined = cursor ?? turnOfFirstStep(thread, request);
  const { turns } = thread;
  return { cursor: joined, turns: joined.turn > turns.count ? { ...turns, count: joined.turn } : turns };
}

/**
 * The earlier model answer or reading that a call is given instead of running. They are copied only to lead a retry back
 * to a write. Otherwise a balance would go stale, and a bad answer would be repeated for ever.
 */
export function resultToCopy({ calls, turns }: Thread, cursor: TurnCursor, request: Request): Call | undefined {
  const turn = calls.turn(cursor.turn);
  const unused = turn.results.get(request.digest)?.[calls.usedThrough(cursor.last).counts.get(request.digest) ?? 0];
  if (request.call === 'read') return cursor.onCopy && unused;
  if (turn.writesAtStake.length === 0) return undefined;
  // A turn that never answered goes on as it began, even if its prompt has changed, so the model rewords nothing.
  const unfinished = turn.answerAfter.get('')?.invoke !== undefined && !inRanges(turns.answered, cursor.turn);
  return unused ?? (unfinished ? turn.answerAfter.get(calls.resultName(cursor.last)) : undefined);
}

/** Whether asking for this write again now is the same turn again. A request that is sent daily is not, for ever. */
export function isOfTurn({ calls, turns, now, windowMs }: Thread, { turn }: TurnCursor, write: Call): boolean {
  if (write.turn !== turn) return false;
  return !inRanges(turns.answered, turn) || now - (calls.original(write).at ?? now) < windowMs;
}

/** A write is unclaimed until some attempt has received its result and a turn has then been answered. */
export function isUnclaimed({ turns, now, windowMs }: Thread, write: Call): boolean {
  if (now - (write.at ?? 0) >= windowMs) return false;
  return write.seq >= turns.claimedBefore || turns.resolved.some(({ seq }) => seq === write.seq);
}

/** The positions of the writes that this attempt could be a retry of, and whose results it has not received. */
export function unseenWrites(thread: Thread, cursor: TurnCursor): number[] {
  const { calls, turns } = thread;
  const { seen } = calls.usedThrough(cursor.last);
  const recent = calls.writes.slice(calls.writes.findLastIndex(({ seq }) => seq < turns.claimedBefore) + 1);
  const candidates = [...recent, ...turns.resolved, ...calls.turn(cursor.turn).writesAtStake];
  return [...new Set(candidates.map(({ seq }) => seq))].filter((seq) => !seen.has(seq));
}

/** The cursor once the attempt has been given the result of `step`: live, replayed or copied. */
export function cursorAfter(cursor: TurnCursor | undefined, step: Call, copied: boolean): TurnCursor | undefined {
  if (step.turn === undefined) return cursor;
  return { turn: step.turn, last: step.seq, onCopy: step.call === 'model' ? copied || undefined : cursor?.onCopy };
}

/** The thread once an attempt has been given the result of `step`. */
export function markReceived(turns: Turns, step: Call): Turns {
  const seq = step.copyOf ?? step.seq;
  if (!turns.resolved.some((write) => write.seq === seq)) return turns;
  return {
    ...turns,
    resolved: turns.resolved.map((write) => (write.seq === seq ? { ...write, received: true } : write)),
  };
}

/** The thread once a person has closed `step`, whose result no attempt has seen. */
export function markResolved(turns: Turns, step: Pick<Call, 'seq' | 'call'>, now: number): Turns {
  return changesThings(step.call) ? { ...turns, resolved: [...turns.resolved, { seq: step.seq, at: now }] } : turns;
}

/** The thread once the turn of `step` has ended well on it, with `length` events in the log. */
export function markAnswered({ calls, turns, now, windowMs }: Thread, step: Call, length: number): Turns {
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
    resolved: turns.resolved.filter((write) => !write.received && now - write.at < windowMs),
  };
}
