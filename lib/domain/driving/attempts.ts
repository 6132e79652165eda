/**
 * An attempt is one invoke: everything a driver does from opening a run. The stock client keeps a cursor that starts
 * at 1 and moves two places a step, and jumps to the log's end when it meets a step it did not ask for. So the
 * positions that an attempt posts at tell exactly what it replayed and where it left the recorded path.
 */
import type { EventNote } from '@/lib/domain/log/event-note';
import type { TurnCursor } from './later-turns';
import { addRange, inRanges, type Ranges } from './ranges';

/** Why the SDK let go of a run that has not ended. */
export interface Halt {
  /** Its branches are parked or waiting. */
  forBranches?: boolean;
  /** Its code no longer asks for what the log holds. This says what differs, and holds no payload. */
  mismatch?: { seq: number; message: string };
}

export interface Attempt {
  /** From 1. */
  number: number;
  /** The name of the token that opened it. */
  by: string;
  openedAt: number;
  /** The log's length when it opened. */
  from: number;
  /** Where the stock client's cursor stands. */
  expect: number;
  /** Calls asked for, and other events appended. */
  steps: number;
  /** Positions answered from the log, intents and completions both. */
  replayed: Ranges;
  /** An intent that an earlier attempt left open, and this one asked for again. */
  pickedUp?: number;
  /** It left the recorded path at `at`, and its own begins at `start`. */
  fork?: { at: number; start: number };
  /** It moved as no stock client does, so no new path is inferred. */
  irregular?: true;
  /** Its last request gave or recorded a successful result. */
  restsOn?: number;
  cursor?: TurnCursor;
  /** How many attempts in a row before it got no further. */
  triesWithoutProgress?: number;
  /** The `deaths` of the attempt before it. */
  deathsBefore?: number;
  end?: {
    at: number;
    how: 'released' | 'lapsed' | 'taken_over';
    answered?: true;
    bySdk?: true;
    /** Of a lapse: how many drivers in a row have now died with the run at this point. */
    deaths?: number;
  } & Halt;
}

export function beginAttempt(previous: Attempt | undefined, by: string, from: number, now: number): Attempt {
  return { number: (previous?.number ?? 0) + 1, by, openedAt: now, from, expect: 1, steps: 0, replayed: [] };
}

/**
 * The attempt once it has posted an intent at `seq`. Outside a thread a driver may replay from the opened log without
 * telling the server, so there a jump starts a path only after a replayed step.
 */
export function arriveAt(attempt: Attempt, seq: number, thread: boolean): Attempt {
  if (seq === attempt.expect - 2 && attempt.steps > 0) return attempt;
  const next = { ...attempt, expect: seq + 2, steps: attempt.steps + 1 };
  if (seq === attempt.expect) return next;
  const jumped = attempt.expect < attempt.from && seq === attempt.from && !attempt.fork && !attempt.irregular;
  if (jumped && (thread || attempt.replayed.length > 0)) next.fork = { at: attempt.expect, start: seq };
  else next.irregular = true;
  return next;
}

/** The attempt once an intent at the recorded position `seq` has been answered. */
export function revisit(attempt: Attempt, seq: number, settled: boolean): Attempt {
  if (seq >= attempt.from) return attempt;
  return settled ? { ...attempt, replayed: addRange(attempt.replayed, seq, seq + 1) } : { ...attempt, pickedUp: seq };
}

/** The attempt once it has posted an event that is not a call, new or already recorded. */
export function passEvent(attempt: Attempt, seq: number): Attempt {
  const replayed = seq < attempt.from ? addRange(attempt.replayed, seq) : attempt.replayed;
  const expect = seq === attempt.expect ? seq + 1 : attempt.expect;
  return { ...attempt, replayed, expect, steps: attempt.steps + Math.sign(seq), restsOn: undefined };
}

/**
 * What an attempt did at one step. `copied` was answered from an earlier call at a new position, which the client
 * calls replayed; `picked_up` was found open and asked for again.
 */
export interface Marker {
  how: 'replayed' | 'live' | 'copied' | 'picked_up';
  /** The step comes after the attempt left the recorded path. */
  forked: boolean;
}

/** The attempt's marker for the step whose first event is at `seq`, or undefined if it never went there. */
export function markerOf(attempt: Attempt, seq: number, note: EventNote): Marker | undefined {
  if (note.attempt === attempt.number) {
    const forked = attempt.fork !== undefined && seq >= attempt.fork.start;
    return { how: note.copyOf === undefined ? 'live' : 'copied', forked };
  }
  if (inRanges(attempt.replayed, seq)) return { how: 'replayed', forked: false };
  return attempt.pickedUp === seq ? { how: 'picked_up', forked: false } : undefined;
}
