/**
 * A log has one open call, so steps that overlap take turns, in the order that they were asked for. Reads change nothing,
 * so those that wait right behind a running read start at once, and only their recording waits.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';

/** Starts a read's body ahead of its turn. `seq` is the position that it will have. */
export type HeadStart = (seq: number) => void;

export class StepQueue {
  readonly #limit = pLimit(1);
  readonly #waiting: { headStart?: HeadStart; started?: true }[] = [];
  /** The position of the step whose turn it is, while that is a read whose body runs. */
  #readingAt: number | undefined;
  #lastFailed = false;

  /** `hasFailed` tells a failure that the step returns, and does not throw. */
  run<Result>(
    step: () => Promise<Result>,
    headStart?: HeadStart,
    hasFailed?: (result: Result) => boolean,
  ): Promise<Result> {
    this.#waiting.push({ headStart });
    this.#startReads();
    return this.#limit(async () => {
      // After a failure a framework aborts the calls beside it. That must have happened before the next one starts.
      if (this.#lastFailed) await sleep(1);
      this.#waiting.shift();
      this.#lastFailed = true;
      try {
        const result = await step();
        this.#lastFailed = hasFailed?.(result) ?? false;
        return result;
      } finally {
        this.#readingAt = undefined;
      }
    });
  }

  /** The step whose turn it is has turned out to be a read that must really be made. */
  isReadingAt(seq: number): void {
    this.#readingAt = seq;
    this.#startReads();
  }

  #startReads(): void {
    if (this.#readingAt === undefined) return;
    for (const [at, step] of this.#waiting.entries()) {
      if (!step.headStart) return;
      if (!step.started) step.headStart(this.#readingAt + 2 * (at + 1));
      step.started = true;
    }
  }
}
