/**
 * Lives through the past in a few seconds. The store's clock stands still, and is moved only between requests, so each
 * step is recorded in the ordinary way, at the time that its story gives it.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { randomInt } from 'node:crypto';
import { setImmediate as nextTick, setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { Client, type Request } from '@/lib/sdk/client';
import type { Remote } from '@/lib/sdk/http';
import { runIdForThread } from '@/lib/sdk/run-names';
import { replaceStoreTime } from '@/lib/server/platform/clock';

export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];

/** It yields each length of time that it waits for. Other stories happen meanwhile. */
export type Story = AsyncGenerator<number, void>;

/** A story with no wait in it. */
export async function* scene(work: () => Promise<unknown>): Story {
  yield 0;
  await work();
}

type Entry = { at: number; story: Story };
type Clock = { now: number };

/** Stories that go by their own clocks share requests and commits, this many at a time. */
const AT_ONCE = 48;

export class Calendar {
  readonly #agenda: Entry[] = [];
  readonly #apart: Entry[] = [];
  readonly #shared: Clock;
  readonly #own = new AsyncLocalStorage<Clock>();
  readonly #ofRuns = new Map<string | undefined, Clock>();
  readonly #requests = new Set<Promise<unknown>>();
  #isOver = false;

  /** From here until `live` ends, the store goes by this calendar. */
  constructor(readonly start: number) {
    this.#shared = { now: start };
    replaceStoreTime((runId) => Math.round((this.#ofRuns.get(runId) ?? this.#shared).now));
  }

  get #clock(): Clock {
    return this.#own.getStore() ?? this.#shared;
  }

  /** In the story that asks. */
  get now(): number {
    return this.#clock.now;
  }

  /** A client whose requests `pass` waits for. */
  client(remote: Remote): Client {
    const requests = this.#requests;
    return new (class extends Client {
      override send(path: string, options?: Request): Promise<string> {
        const answer = super.send(path, options);
        const forget = (): boolean => requests.delete(ended);
        const ended: Promise<unknown> = answer.then(forget, forget);
        requests.add(ended);
        return answer;
      }
    })(remote);
  }

  /** A step takes some time between these two, which must be less than a lease lasts. In the present it is a short pause. */
  async pass(leastMs: number, mostMs = leastMs): Promise<void> {
    const ms = randomInt(leastMs, mostMs + 1);
    if (this.#isOver) return sleep(ms / 10);
    for (await nextTick(); this.#requests.size > 0; await nextTick()) await Promise.all(this.#requests);
    this.#clock.now += ms;
  }

  add(at: number, story: Story): void {
    this.#agenda.splice(this.#agenda.findLastIndex((entry) => entry.at <= at) + 1, 0, { at, story });
  }

  /** For a story that needs no other, and no person. It has a clock of its own, and must `enrol` each of its runs. */
  addApart(at: number, story: Story): void {
    this.#apart.push({ at, story });
  }

  /** Has the run of this name go by the clock of the story that asks. */
  enrol(name: string): string {
    this.#ofRuns.set(runIdForThread(name), this.#clock);
    return name;
  }

  /** Plays every story, and comes back to the present. */
  async live(): Promise<void> {
    const limit = pLimit(AT_ONCE);
    const playApart = ({ at, story }: Entry): Promise<void> =>
      this.#own.run({ now: at }, async () => {
        for await (const wait of story) this.#clock.now += wait;
      });
    await Promise.all(this.#apart.map((entry) => limit(playApart, entry)));
    for (let entry = this.#agenda.shift(); entry; entry = this.#agenda.shift()) {
      this.#shared.now = Math.max(this.#shared.now, entry.at);
      const next = await entry.story.next();
      if (!next.done) this.add(this.#shared.now + next.value, entry.story);
    }
    this.#isOver = true;
    replaceStoreTime();
  }
}
