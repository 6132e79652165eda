import { type Continue, takeDueRuns } from '@/lib/sdk/due-runs';
import { messageOf } from '@/lib/sdk/errors';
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
  const stopping = new AbortController();
  const { signal } = stopping;
  const { client } = app.registry;
  const own = Array.from(app.registry.tools.values()).flatMap(({ name, lookup }) =>
    lookup ? [[name, lookup] as const] : [],
  );
  const lookups = new Map([...own, ...Object.entries(options.lookups ?? {})]);
  const working = Promise.all([
    takeDueRuns(client, programs, { concurrency, signal, onError }),
    workOnLookups(client, lookups, signal, onError),
  ]);
  return {
    async stop() {
      stopping.abort();
      await working;
    },
  };
}
