/**
 * A run's calls without their payloads, indexed so that deciding about a new call does not read the log.
 * It is built from the events' notes alone, so it is the same after a restart.
 */
import type { EventNote } from './event-note';

export interface Call extends EventNote {
  seq: number;
  call: NonNullable<EventNote['call']>;
  digest: string;
}

/** What the attempts that began with one request have been given. It lists originals, never copies. */
interface Turn {
  /** The successful calls for each digest, in the order that an attempt meets them. */
  results: Map<string, Call[]>;
  writes: { call: Call; digest: string; nth: number }[];
}

/** How many successful results an attempt has received for each digest. */
export type Used = ReadonlyMap<string, number>;

/** A write or an idempotent call: one that changes something. */
export function changesThings(call: Call['call']): boolean {
  return call === 'write' || call === 'idempotent';
}

export function succeeded(call: Call): boolean {
  return call.outcome === 'ok' || call.outcome === 'answer';
}

export class CallIndex {
  readonly all: Call[] = [];
  private readonly bySeq = new Map<number, Call>();
  private readonly claims = new Map<string, Call>();
  private readonly writes = new Map<string, Call[]>();
  private readonly turns = new Map<number, Turn>();
  private used = { through: undefined as number | undefined, counts: new Map<string, number>() };

  /** Takes the note of each event in turn. */
  add(seq: number, note: EventNote): void {
    if (note.call && note.digest) {
      const call: Call = { ...note, seq, call: note.call, digest: note.digest };
      this.all.push(call);
      this.bySeq.set(seq, call);
    }
    const call = this.at(note.closes);
    if (!call) return;
    call.outcome = note.outcome;
    call.at = note.at;
    call.by = note.by;
    call.retry = note.retry;
    call.reply = note.reply;
    if (changesThings(call.call) && call.copyOf === undefined) {
      if (call.claim) this.claims.set(call.claim, call);
      listOf(this.writes, call.digest).push(call);
    }
    if (call.turn !== undefined && succeeded(call)) this.addToTurn(call, this.turn(call.turn));
  }

  at(seq: number | undefined): Call | undefined {
    return seq === undefined ? undefined : this.bySeq.get(seq);
  }

  /** The call that really ran, for a copy or for itself. */
  original(call: Call): Call {
    return (call.copyRun === undefined && this.at(call.copyOf)) || call;
  }

  /** The latest call that ran under a declared key. */
  holderOf(claim: string): Call | undefined {
    return this.claims.get(claim);
  }

  /** The closed writes with this digest that really ran, oldest first. */
  writesLike(digest: string): readonly Call[] {
    return this.writes.get(digest) ?? [];
  }

  turn(number: number): Turn {
    const turn = this.turns.get(number) ?? { results: new Map(), writes: [] };
    this.turns.set(number, turn);
    return turn;
  }

  /** What an attempt has used once it has received step `last`. Moving on by one step costs one step. */
  usedThrough(last: number | undefined): Used {
    const fresh: Call[] = [];
    let step = this.at(last);
    for (; step && step.seq !== this.used.through; step = this.at(step.prev)) fresh.push(step);
    const counts = step ? this.used.counts : new Map<string, number>();
    for (const call of fresh) if (succeeded(call)) counts.set(call.digest, (counts.get(call.digest) ?? 0) + 1);
    this.used = { through: last, counts };
    return counts;
  }

  private addToTurn(call: Call, turn: Turn): void {
    const results = listOf(turn.results, call.digest);
    const nth = this.usedThrough(call.prev).get(call.digest) ?? 0;
    if (!changesThings(call.call)) {
      // A fresh answer or reading replaces the unused ones.
      if (call.copyOf === undefined) results.splice(nth, results.length, call);
    } else if (nth >= results.length) {
      turn.writes.push({ call, digest: call.digest, nth: results.length });
      results.push(this.original(call));
    }
  }
}

function listOf(lists: Map<string, Call[]>, digest: string): Call[] {
  const list = lists.get(digest) ?? [];
  lists.set(digest, list);
  return list;
}
