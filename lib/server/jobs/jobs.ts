/** Repeating background work. A job never overlaps itself, and a failure is logged and tried again next time. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '@/lib/server/log';

export interface Jobs {
  /** Runs `work` after each pause of `intervalMs`. */
  every(name: string, intervalMs: number, work: () => Promise<unknown>): void;
  /** Resolves once the work in progress has ended. */
  stop(): Promise<void>;
}

export function createJobs(log: Log): Jobs {
  const stopping = new AbortController();
  const loops: Promise<void>[] = [];
  const pause = (ms: number): Promise<boolean> =>
    sleep(ms, true, { signal: stopping.signal, ref: false }).catch(() => false);

  async function repeat(job: string, intervalMs: number, work: () => Promise<unknown>): Promise<void> {
    while (await pause(intervalMs)) {
      await work().catch((error: unknown) => log.error({ error, job }, 'a background job failed'));
    }
  }

  return {
    every: (name, intervalMs, work) => void loops.push(repeat(name, intervalMs, work)),
    async stop() {
      stopping.abort();
      await Promise.all(loops);
    },
  };
}
