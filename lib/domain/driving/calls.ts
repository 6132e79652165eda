/**
 * A run's calls without their payloads, indexed so that deciding about a new call does not read the log.
 * It is built from the events' notes alone, so it is the same after a restart.
 */
import type { EventNote } from '@/lib/domain/log/event-note';
import { Retrace } from './retrace';

export interface Call extends EventNote {
  seq: number;
  call: NonNullable<EventNote['call']>;
  digest: string;
}

/** What the attempts that began with one request have been given. */
interface Turn {
  /** The model answers and readings for each digest, in the order that an attempt meets them. None is a copy. */
  results: Map<string, Call[]>;
  /** The model's answer after each step, by `CallIndex.resultName` of that step. */
  answerAfter: Map<string, Call>;
  /** For each successful write, by its position, where this turn first received it. */
  writes: Map<number, number>;
  /** Its writes that succeeded, may have, or that a person has decided about. A retry must be led back to them. */
  writesAtStake: Call[];
  /** For each digest, the read that was closed to be made again and has not been yet. */
  unfinishedReads: Map<string, Call>;
}

/** What an attempt has received. */
export interface Used {
  /** How many model answers and readings, for each digest. */
  counts: ReadonlyMap<string, number>;
  /** The positions of the writes whose results it has, whether live, replayed or copied. */
  seen: ReadonlySet<number>;
}

/** A write or an idempotent call: one that changes something. */
export function changesThings(call: Call['call']): boolean {
  return call === 'write' || call === 'idempotent';
}

export function succeeded(call: Call): boolean {
  return call.outcome === 'ok' || call.outcome === 'answer';
}

export class CallIndex {
  readonly all: Call[] = [];
  /** The closed writes and idempotent calls that are not copies, oldest first. */
  readonly writes: Call[] = [];
  /** By the digest of its messages, the position of each prompt that a later one can share them with. Oldest first. */
  readonly prompts = new Map<string, number>();
  readonly retrace = new Retrace();
  private readonly bySeq = new Map<number, Call>();
  private readonly writeDigests = new Set<string>();
  private readonly turns = new Map<number, Turn>();
  private used = {
    through: undefined as number | undefined,
    counts: new Map<string, number>(),
    seen: new Set<number>(),
  };

  /** Takes the note of each event in turn. */
  add(seq: number, note: EventNote): void {
    if (note.call && note.digest) {
      const call: Call = { ...note, seq, call: note.call, digest: note.digest };
      this.all.push(call);
      this.bySeq.set(seq, call);
      this.retrace.add(call);
      if (note.sharable && note.prompt && !this.prompts.has(note.prompt)) this.prompts.set(note.prompt, seq);
    }
    const call = this.at(note.closes);
    if (!call) return;
    const { outcome, at, by, retry, reply, doubt, unsent, sameAs } = note;
    Object.assign(call, { outcome, at, by, retry, reply, doubt, unsent, sameAs });
    if (changesThings(call.call)) {
      this.writeDigests.add(call.digest);
      if (call.copyOf === undefined) this.writes.push(call);
    }
    if (call.turn !== undefined) this.addToTurn(call, this.turn(call.turn));
  }

  at(seq: number | undefined): Call | undefined {
    return seq === undefined ? undefined : this.bySeq.get(seq);
  }

  /** The call that really ran, for a copy or for itself. */
  original(call: Call): Call {
    return (call.copyRun === undefined && this.at(call.copyOf)) || call;
  }

  /** Equal for a step and for every copy of it, and empty for the start of a turn. */
  resultName(seq: number | undefined): string {
    const call = this.at(seq);
    return call ? `${call.copyRun ?? ''}/${call.copyOf ?? call.seq}` : '';
  }

  /** Whether the run has had a write of this very tool and input. */
  hasWrite(digest: string): boolean {
    return this.writeDigests.has(digest);
  }

  turn(number: number): Turn {
    const turn = this.turns.get(number) ?? {
      results: new Map(),
      answerAfter: new Map(),
      writes: new Map(),
      writesAtStake: [],
      unfinishedReads: new Map(),
    };
    this.turns.set(number, turn);
    return turn;
  }

  /** What an attempt has used once it has received step `last`. Moving on by one step costs one step. */
  usedThrough(last: number | undefined): Used {
    const fresh: Call[] = [];
    let step = this.at(last);
    for (; step && step.seq !== this.used.through; step = this.at(step.prev)) fresh.push(step);
    const { counts, seen } = step ? this.used : { counts: new Map<string, number>(), seen: new Set<number>() };
    for (const call of fresh) {
      if (changesThings(call.call)) {
        const { seq, sameAs = seq } = this.original(call);
        seen.add(call.seq).add(seq).add(sameAs);
      } else if (succeeded(call)) counts.set(call.digest, (counts.get(call.digest) ?? 0) + 1);
    }
    this.used = { through: last, counts, seen };
    return this.used;
  }

  private addToTurn(call: Call, turn: Turn): void {
    if (call.call === 'read' && call.retry) turn.unfinishedReads.set(call.digest, call);
    else turn.unfinishedReads.delete(call.digest);
    if (changesThings(call.call)) {
      const original = this.original(call);
      if (turn.writes.has(original.seq)) return;
      if (succeeded(call)) turn.writes.set(original.seq, call.seq);
      if (succeeded(call) || call.doubt || call.unsent || call.by) turn.writesAtStake.push(original);
    } else if (succeeded(call) && call.copyOf === undefined) {
      // A fresh answer or reading replaces the unused ones.
      const results = turn.results.get(call.digest) ?? [];
      results.splice(this.usedThrough(call.prev).counts.get(call.digest) ?? 0, results.length, call);
      turn.results.set(call.digest, results);
      if (call.call === 'model') turn.answerAfter.set(this.resultName(call.prev), call);
    }
  }
}
