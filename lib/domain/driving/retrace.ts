/**
 * A retried later turn is recorded again at new positions, so no cursor shows where it stops following its earlier try.
 * This walks the two together, at the cost of one comparison a call.
 */
import type { EventNote, PathStart } from '@/lib/domain/log/event-note';

type Request = Pick<EventNote, 'call' | 'digest'>;
type Noted = EventNote & { seq: number };

/** Once anything has run afresh, prompts differ by the ids of new replies, and only a tool call is evidence. */
function differs(recorded: Request, asked: Request, onlyCopies: boolean): boolean {
  const bothModel = recorded.call === 'model' && asked.call === 'model';
  return recorded.digest !== asked.digest && (onlyCopies || !bothModel);
}

export class Retrace {
  /** By its first request, the latest path that did not merely stop short of the one before it. */
  private readonly fullest = new Map<string | undefined, Noted[]>();
  private own: Noted[] = [];
  /** The earlier try, for as long as the latest path follows it. */
  private recorded: Noted[] | undefined;
  private onlyCopies = true;

  /** Takes each call in turn. */
  add(call: Noted): void {
    if (call.path?.within !== undefined) this.recorded = undefined;
    else if (call.path) {
      const earlier = call.path.kind === 'repeated' ? this.fullest.get(call.digest) : undefined;
      // The same words on another day are another turn, which is free to go its own way.
      this.recorded = earlier?.[0]?.turn === call.turn ? earlier : undefined;
      [this.own, this.onlyCopies] = [[], true];
    }
    if (this.own.at(-1)?.retry) this.own.pop();
    this.own.push(call);
    this.onlyCopies &&= call.copyOf !== undefined;
    if (this.own.length >= (this.recorded?.length ?? 0)) this.fullest.set(this.own[0]?.digest, this.own);
  }

  /** Where the path starts that a repeat of this request is to be compared with. */
  startOf({ digest }: Request): number | undefined {
    return this.fullest.get(digest)?.[0]?.seq;
  }

  /** Whether the earlier try made this very request next. */
  expects({ digest }: Request): boolean {
    return this.next !== undefined && this.next.digest === digest;
  }

  /** The divergence that this request would be, as the next call of this turn. */
  partingAt(request: Request, turn: number | undefined): PathStart | undefined {
    const { next, recorded } = this;
    const [first] = this.own;
    if (!next || !first?.path || first.turn !== turn || !differs(next, request, this.onlyCopies)) return undefined;
    return { ...first.path, kind: 'diverged', at: next.seq, of: recorded?.[0]?.seq, within: first.seq };
  }

  /** A call that is to be made again holds no place yet. */
  private get next(): Noted | undefined {
    return this.recorded?.[this.own.length - (this.own.at(-1)?.retry ? 1 : 0)];
  }
}

/** The same judgement of two whole paths, for a retry that was recorded without it. */
export function partingOf(recorded: readonly Noted[], retry: readonly Noted[]): [seq: number, PathStart] | undefined {
  const retrace = new Retrace();
  for (const call of recorded) retrace.add(call);
  for (const [at, call] of retry.entries()) {
    const parting = at > 0 && retrace.partingAt(call, call.turn);
    if (parting) return [call.seq, parting];
    retrace.add(call);
  }
  return undefined;
}
