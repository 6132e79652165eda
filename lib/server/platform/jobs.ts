/** Background work. A job never overlaps itself, and a failure is logged and tried again next time. */
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from './log';

export interface Jobs {
  /** Runs `work` after each pause of `intervalMs`. */
  every(name: string, intervalMs: number, work: () => Promise<unknown>): void;
  /** Runs `work` once, unless work of this name is still going on. */
  start(name: string, work: () => Promise<unknown>): void;
  /** Long work watches this, and ends early. */
  stopping: AbortSignal;
  /** Resolves once the work in progress has ended. */
  stop(): Promise<void>;
}

export function createJobs(log: Log): Jobs {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const loops: Promise<void>[] = [];
  const running = new Map<string, Promise<unknown>>();
  const pause = (ms: number): Promise<boolean> =>
    sleep(ms, true, { signal: stopping.signal, ref: false }).catch(() => false);
  const attempt = (job: string, work: () => Promise<unknown>): Promise<unknown> =>
    work().catch((error: unknown) => log.error({ error, job }, 'a background job failed'));

  async function repeat(job: string, intervalMs: number, work: () => Promise<unknown>): Promise<void> {
    while (await pause(intervalMs)) await attempt(job, work);
  }

  return {
    every: (name, intervalMs, work) => void loops.push(repeat(name, intervalMs, work)),
    start(name, work) {
      if (running.has(name) || stopping.signal.aborted) return;
      running.set(
        name,
        attempt(name, work).finally(() => running.delete(name)),
      );
    },
    stopping: stopping.signal,
    async stop() {
      stopping.abort();
      await Promise.all([...loops, ...running.values()]);
    },
  };
}
