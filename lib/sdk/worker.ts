/** A process that continues runs once they can go on, and asks providers about writes whose outcome is unknown. */
import type { KeptInvoke } from '@/lib/api/driving/sdk';
import { threadProgram } from '@/lib/domain/driving/run-record';
import { Client } from './client';
import { type Continue, takeDueRuns } from './due-runs';
import { messageOf } from './errors';
import { type Lookup, workOnLookups } from './lookups';

export interface WorkerOptions {
  /** By default, from `DRYDOCK_URL` and `DRYDOCK_TOKEN`. */
  client?: Client;
  /** By an agent's name, a function that invokes one of its threads again, usually with its adapter's `invokeAgain`. */
  agents?: Record<string, (thread: string) => Promise<unknown>>;
  /** By a tool's name, how to ask its provider about a write. */
  lookups?: Record<string, Lookup>;
  /** Runs at a time: 16 by default. */
  concurrency?: number;
  /** By default, a line on standard error. The run is tried again after a pause. */
  onError?: (error: unknown, run?: string) => void;
}

export interface Worker {
  /** Takes no more runs, and waits for those under way. */
  stop(): Promise<void>;
}

/** `others` are the programs that it continues besides agents' threads. */
export function startWorker(options: WorkerOptions, others: ReadonlyMap<string, Continue> = new Map()): Worker {
  const {
    client = new Client(),
    agents = {},
    lookups = {},
    concurrency = 16,
    onError = (error, run) => console.error(`drydock worker: ${run ?? 'waiting for runs'}: ${messageOf(error)}`),
  } = options;
  const programs = new Map(others);
  for (const [name, invoke] of Object.entries(agents)) {
    programs.set(threadProgram(name), async (run) => {
      const { thread = run }: KeptInvoke = JSON.parse(await client.send(`/api/runs/${run}/kept-invoke`));
      return invoke(thread);
    });
  }
  const stopping = new AbortController();
  const { signal } = stopping;
  const working = Promise.all([
    takeDueRuns(client, programs, { concurrency, signal, onError }),
    workOnLookups(client, new Map(Object.entries(lookups)), signal, onError),
  ]);
  return {
    async stop() {
      stopping.abort();
      await working;
    },
  };
}
