/** Continues runs that are stalled, resolved, answered or due, and never a parked one. Workers share them through leases. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { DueRun } from '@/lib/api/driving/sdk';
import { drydockError, messageOf } from '@/lib/sdk/errors';
import { type App, SCRIPT } from './app';
import { type Lookup, workOnLookups } from './lookups';

export interface WorkerOptions {
  /** Agent files, whose runs are resumed. */
  agentFiles?: readonly string[];
  /** By a LangChain agent's name, how to invoke one of its threads again: with `null` on a checkpointer, or the same messages. */
  agents?: Record<string, (thread: string) => Promise<unknown>>;
  /** By a tool's name, how to ask its provider about a write. A tool of the app may have its own `lookup` instead. */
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

const WAIT_MS = 20_000;
const PAUSE_MS = 1000;
/** A server that is stopping answers with nothing at once, and must not be asked in a tight loop. */
const EMPTY_PAUSE_MS = 100;
/** These say that another worker has the run, or that it has stopped where it should. */
const EXPECTED = ['lease_held', 'lease_lost', 'tool_needs_resolution', 'open_intent', 'write_held'];

type Continue = (run: string) => Promise<unknown>;

async function programsOf(app: App, { agentFiles = [], agents = {} }: WorkerOptions): Promise<Map<string, Continue>> {
  const { client, workflows } = app.registry;
  const own = [SCRIPT, ...Array.from(workflows.values(), ({ kind, name }) => `${kind}:${name}`)];
  const programs = new Map<string, Continue>(own.map((program) => [program, (run) => app.resume(run)]));
  for (const agent of agentFiles) {
    const { programOf, readAgentFile, resumeAgent } = await import('@/lib/sdk/agent');
    programs.set(programOf(readAgentFile(agent)), (run) => resumeAgent(run, { agent, client }));
  }
  for (const [name, invoke] of Object.entries(agents)) {
    programs.set(`langchain:${name}`, async (run) => {
      const head = /^data: (.*)$/m.exec(await client.send(`/v1/runs/${run}/events`))?.[1];
      return invoke(JSON.parse(head ?? '').event.payload.input.thread_id);
    });
  }
  return programs;
}

export async function startWorker(app: App, options: WorkerOptions = {}): Promise<Worker> {
  const {
    concurrency = 16,
    onError = (error, run) => console.error(`drydock worker: ${run ?? 'waiting for runs'}: ${messageOf(error)}`),
  } = options;
  const programs = await programsOf(app, options);
  const busy = new Map<string, Promise<unknown>>();
  const stopping = new AbortController();
  const { signal } = stopping;
  /** Ends the current wait, whose list of busy runs is then out of date. */
  let asking = new AbortController();

  async function take({ run, program }: DueRun): Promise<void> {
    try {
      await programs.get(program)?.(run);
    } catch (error) {
      if (!EXPECTED.includes(drydockError(error)?.code ?? '')) onError(error, run);
      // It may have failed before opening the run, and the server would then offer it again at once.
      await sleep(PAUSE_MS, undefined, { signal }).catch(() => {});
    }
    busy.delete(run);
    asking.abort();
  }

  async function work(): Promise<void> {
    while (!signal.aborted) {
      if (busy.size >= concurrency) await Promise.race(busy.values());
      asking = new AbortController();
      const request = {
        body: JSON.stringify({ programs: [...programs.keys()], busy: [...busy.keys()], waitMs: WAIT_MS }),
        signal: asking.signal,
      };
      try {
        const due: DueRun[] = signal.aborted
          ? []
          : JSON.parse(await app.registry.client.send('/api/due-runs', request));
        if (due.length === 0) await sleep(EMPTY_PAUSE_MS, undefined, { signal }).catch(() => {});
        // Each worker starts somewhere else in the list, so that they seldom reach for the same run.
        const from = Math.floor(Math.random() * due.length);
        for (const one of [...due.slice(from), ...due.slice(0, from)].slice(0, concurrency - busy.size))
          busy.set(one.run, take(one));
      } catch (error) {
        if (request.signal.aborted) continue;
        onError(error);
        await sleep(PAUSE_MS, undefined, { signal }).catch(() => {});
      }
    }
  }

  const own = Array.from(app.registry.tools.values()).flatMap(({ name, lookup }) =>
    lookup ? [[name, lookup] as const] : [],
  );
  const lookups = new Map([...own, ...Object.entries(options.lookups ?? {})]);
  const working = Promise.all([work(), workOnLookups(app.registry.client, lookups, signal, onError)]);
  return {
    async stop() {
      stopping.abort();
      asking.abort();
      await working;
      await Promise.all(busy.values());
    },
  };
}
