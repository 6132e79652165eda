/**
 * One invoke of one thread: its steps, one at a time, and its lease. LangChain tells a middleware of an invoke's end
 * only when it ends well. So the lease is also given back after an error and when no step has come for a moment, as at
 * an interrupt; if the invoke does go on, its next step takes the lease again.
 */

import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { DrydockError } from '@/lib/sdk/errors';
import type { Recorder } from '@/lib/sdk/recorder';

const IDLE_MS = 500;
/** How long a tool call waits for one listed before it, which a resume or another middleware may never send. */
const SIBLING_MS = 100;

/** A tool call's place among those that one reply asked for. */
export interface Rank {
  id: string | undefined;
  after: readonly (string | undefined)[];
}

/** The invokes of this process that hold a lease, or are getting one. */
const active = new Map<string, Invoke>();

export class Invoke {
  /** A digest of what the application passed in, until the invoke's first model call has taken it. */
  input: string | undefined;
  #recorder: Promise<Recorder> | undefined;
  readonly #queue = pLimit(1);
  #steps = 0;
  #idle: NodeJS.Timeout | undefined;
  /** Told whether the invoke went on, or else let go. */
  #watchers: ((wentOn: boolean) => void)[] = [];
  /** For each call id that has been queued, or is being waited for. */
  #arrivals = new Map<string | undefined, { queued: Promise<void>; arrive(): void }>();

  /** `name` is of the server and the run. */
  constructor(
    private readonly name: string,
    private readonly open: () => Promise<Recorder>,
  ) {}

  /** An invoke between steps may have ended unannounced, so a newcomer waits to see. */
  async #start(): Promise<Recorder> {
    for (let other = active.get(this.name); other; other = active.get(this.name)) {
      const holder = other;
      if (holder.#steps > 0 || (await new Promise((resolve) => holder.#watchers.push(resolve)))) {
        throw new DrydockError('lease_held', 'This process is already running this thread.');
      }
    }
    active.set(this.name, this);
    return this.open();
  }

  #arrival(id: string | undefined): { queued: Promise<void>; arrive(): void } {
    let arrive = (): void => {};
    const arrival = this.#arrivals.get(id) ?? {
      queued: new Promise<void>((resolve) => (arrive = resolve)),
      arrive: () => arrive(),
    };
    this.#arrivals.set(id, arrival);
    return arrival;
  }

  #tell(wentOn: boolean): void {
    for (const watcher of this.#watchers.splice(0)) watcher(wentOn);
  }

  async #letGo(answered: boolean): Promise<void> {
    await (await this.#recorder?.catch(() => undefined))?.release({ answered });
    if (active.get(this.name) === this) active.delete(this.name);
    this.#tell(false);
  }

  #enqueue<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#queue(work);
    // After a failure LangGraph aborts the calls beside it. That must have happened before the next one starts.
    const settled = result.catch(() => sleep(1));
    void this.#queue(() => settled);
    return result;
  }

  /** Runs `work` once the steps before it are done. Parallel tool calls go in the order that the model listed them. */
  async step<Result>(work: (run: Recorder) => Promise<Result>, rank?: Rank): Promise<Result> {
    clearTimeout(this.#idle);
    this.#steps++;
    this.#tell(true);
    if (!rank) this.#arrivals.clear();
    else if (rank.after.length > 0) {
      const siblings = Promise.all(rank.after.map((id) => this.#arrival(id).queued));
      await Promise.race([siblings, sleep(SIBLING_MS + rank.after.length)]);
    }
    const result = this.#enqueue(async () => {
      try {
        this.#recorder ??= this.#start();
        const run = await this.#recorder;
        if (!active.has(this.name)) active.set(this.name, this);
        return await work(run);
      } catch (error) {
        if (this.#steps === 1) await this.#letGo(false);
        throw error;
      } finally {
        if (--this.#steps === 0 && active.get(this.name) === this) {
          this.#idle = setTimeout(() => this.#enqueue(() => this.#letGo(false)), IDLE_MS);
        }
      }
    });
    if (rank) this.#arrival(rank.id).arrive();
    return result;
  }

  /** The invoke has ended well. */
  finish(): Promise<void> {
    clearTimeout(this.#idle);
    return this.#enqueue(() => this.#letGo(true));
  }
}
