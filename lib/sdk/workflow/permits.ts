/** At most so many holders at once, admitted in the order that they asked. */
export class Permits {
  readonly #waiting: (() => void)[] = [];

  constructor(private free: number) {}

  async take(): Promise<void> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
  }

  give(): void {
    const next = this.#waiting.shift();
    if (next) next();
    else this.free++;
  }

  async during<Result>(work: () => Promise<Result>): Promise<Result> {
    await this.take();
    return work().finally(() => this.give());
  }
}
