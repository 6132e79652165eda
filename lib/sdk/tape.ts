/** The log as an attempt opened it, and that attempt's place in it. Envelopes are read only when reached. */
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

  /** `started` says that the run is new, and was given its head as it was opened. */
  constructor(
    private readonly lines: readonly string[],
    started: boolean,
  ) {
    this.length = started ? 1 : lines.length;
  }

  get openedAt(): number {
    return this.lines.length;
  }

  at(seq: number): RunEvent | undefined {
    const line = this.lines[seq];
    if (line !== undefined && this.#last?.seq !== seq) this.#last = { seq, event: parseEnvelope(line).event };
    return line === undefined ? undefined : this.#last?.event;
  }

  /** What an earlier attempt recorded at the cursor. */
  get next(): RunEvent | undefined {
    return this.at(this.cursor);
  }

  /** The last event of the opened log. */
  get end(): RunEvent | undefined {
    return this.at(this.lines.length - 1);
  }

  /** How long the run had waited for people when this attempt opened it, in milliseconds. Ask at once. */
  waitedForPeople(): number {
    const waits = this.lines.reduce<PersonWaits | undefined>(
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
