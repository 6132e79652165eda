/** The log as an attempt opened it, and that attempt's place in it. Envelopes are fetched in pages, and read only when reached. */
import { addWait, type PersonWaits } from '@/lib/domain/log/budgets';
import { parseEnvelope } from '@/lib/domain/log/envelope';
import type { RunEvent } from '@/lib/domain/log/events';

export class Tape {
  /** The position of the next step. */
  cursor = 1;
  /** The log's length, with what this attempt has added. */
  length: number;
  /** Where the attempt left the recorded path. */
  forkedAt: number | undefined;
  #last: { seq: number; event: RunEvent } | undefined;

  /** The log's length when it was opened. It is 0 for a new run, which is given its head as it is opened. */
  readonly openedAt: number;
  /** The envelopes that have been fetched, from the start. */
  private readonly lines: string[];
  readonly #lastLine: string | undefined;

  constructor(
    { length, first, last }: { length: number; first: string[]; last?: string },
    private readonly pageFrom?: (seq: number) => Promise<string[]>,
  ) {
    this.openedAt = length;
    this.length = Math.max(length, 1);
    this.lines = first;
    this.#lastLine = last;
  }

  #lineAt(seq: number): string | undefined {
    if (seq < 0 || seq >= this.openedAt) return undefined;
    return this.lines[seq] ?? (seq === this.openedAt - 1 ? this.#lastLine : undefined);
  }

  /** Whether there is anything left to fetch of the events from `from` up to `before`. */
  lacks(from: number, before: number): boolean {
    const end = Math.min(before, this.openedAt - 1);
    return from < end && this.lines.length < end;
  }

  async fetch(before = this.openedAt): Promise<void> {
    while (this.pageFrom && this.lacks(0, before)) this.lines.push(...(await this.pageFrom(this.lines.length)));
  }

  at(seq: number): RunEvent | undefined {
    if (this.lacks(seq, seq + 1)) throw new Error(`Event ${seq} has not been fetched.`);
    const line = this.#lineAt(seq);
    if (line !== undefined && this.#last?.seq !== seq) this.#last = { seq, event: parseEnvelope(line).event };
    return line === undefined ? undefined : this.#last?.event;
  }

  /** Every envelope, once all have been fetched. */
  get whole(): string[] {
    return Array.from({ length: this.openedAt }, (_, seq) => this.#lineAt(seq) as string);
  }

  /** What an earlier attempt recorded at the cursor. */
  get next(): RunEvent | undefined {
    return this.at(this.cursor);
  }

  /** The last event of the opened log. */
  get end(): RunEvent | undefined {
    return this.at(this.openedAt - 1);
  }

  /** How long the run had waited for people when this attempt opened it, in milliseconds. Ask at once. */
  waitedForPeople(): number {
    const waits = this.whole.reduce<PersonWaits | undefined>(
      (sum, line) => addWait(sum, parseEnvelope(line)),
      undefined,
    );
    return (waits?.ms ?? 0) + (waits?.waiting ? Math.max(0, Date.now() - waits.at) : 0);
  }

  /** The log now holds the event at `seq`, and the next step comes after it. */
  pass(seq: number): void {
    this.cursor = seq + 1;
    this.length = Math.max(this.length, this.cursor);
  }
}
