/** A worker that also continues an app's workflows, loops and scripts, and runs its tools' own lookups. */
import type { Continue } from '@/lib/sdk/due-runs';
import { type WorkerOptions as CommonOptions, startWorker as startCommon, type Worker } from '@/lib/sdk/worker';
import { type App, SCRIPT } from './app';

export type { Worker };

export interface WorkerOptions extends Omit<CommonOptions, 'client'> {
  /** Agent files, whose runs are resumed. */
  agentFiles?: readonly string[];
}

export async function startWorker(app: App, options: WorkerOptions = {}): Promise<Worker> {
  const { client, workflows, tools } = app.registry;
  const own = [SCRIPT, ...Array.from(workflows.values(), ({ kind, name }) => `${kind}:${name}`)];
  const programs = new Map<string, Continue>(own.map((program) => [program, (run) => app.resume(run)]));
  for (const agent of options.agentFiles ?? []) {
    const { programOf, readAgentFile, resumeAgent } = await import('@/lib/sdk/agent');
    programs.set(programOf(readAgentFile(agent)), (run) => resumeAgent(run, { agent, client }));
  }
  const lookups = Array.from(tools.values()).flatMap(({ name, lookup }) => (lookup ? [[name, lookup] as const] : []));
  return startCommon({ ...options, client, lookups: { ...Object.fromEntries(lookups), ...options.lookups } }, programs);
}
