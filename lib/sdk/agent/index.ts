/** `drydock/agent`: runs and resumes an agent that one TOML file describes, on Claude and MCP servers. */
import { randomUUID } from 'node:crypto';
import type { RunEvent } from '@/lib/domain/log/events';
import { endsRun } from '@/lib/domain/log/fold';
import { type Json, member } from '@/lib/json/value';
import { Client } from '@/lib/sdk/client';
import { DrydockError } from '@/lib/sdk/errors';
import { Recorder, type RecorderOptions } from '@/lib/sdk/recorder';
import { encode } from '@/lib/sdk/values';
import { Parked, Waits } from '@/lib/sdk/waits';
import { type AgentFile, badAgent, readAgentFile } from './agent-file';
import { changesSince, definitionOf } from './definition';
import { type Agent, ReplyStopped, runLoop } from './loop';
import { connectServers } from './mcp';
import { connectModel } from './model';

export { readAgentFile };

/** Short, so that a run can be resumed soon after a crash. Nothing here keeps the heartbeat waiting. */
const LEASE_MS = 5000;

export interface AgentOutcome {
  run: string;
  /** The event that the run has ended or is parked at. */
  event: RunEvent;
}

export interface AgentOptions {
  /** The path of the agent file. */
  agent: string;
  client?: Client;
  /** For `runAgent`, the task. For `resumeAgent`, the answer to a suspension or a budget's extension. */
  input?: unknown;
}

/** Which worker may continue this agent's runs. */
export function programOf({ name, model }: AgentFile): string {
  return `agent:${name ?? model}`;
}

function termsOf({ record_prompts }: AgentFile): RecorderOptions {
  return {
    leaseMs: LEASE_MS,
    recordPrompts: record_prompts ?? /^(1|true|yes)$/i.test(process.env.DRYDOCK_RECORD_PROMPTS ?? ''),
  };
}

async function withAgent<Result>(file: AgentFile, work: (agent: Agent) => Promise<Result>): Promise<Result> {
  const model = connectModel(file);
  const { tools, close } = await connectServers(file);
  return work({ file, model, tools }).finally(close);
}

async function drive(agent: Agent, run: Recorder, input: Json, answer?: Json): Promise<AgentOutcome> {
  const end = async (kind: 'RunCompleted' | 'RunFailed', payload: object): Promise<AgentOutcome> => ({
    run: run.id,
    event: { kind, payload: await run.event(kind, () => payload) } as RunEvent,
  });
  try {
    return await end('RunCompleted', { output: await runLoop(agent, run, new Waits(run, answer), input) });
  } catch (error) {
    if (error instanceof Parked) return { run: run.id, event: error.at };
    if (!(error instanceof ReplyStopped)) throw error;
    return end('RunFailed', { error: error.message });
  }
}

/** `onStart` is given the run's id as soon as it is recorded, before any call is made. */
export async function runAgent({
  agent: path,
  client = new Client(),
  input,
  onStart,
}: AgentOptions & { onStart?: (run: string) => void }): Promise<AgentOutcome> {
  const file = readAgentFile(path);
  const task = encode(input).json;
  return withAgent(file, async (agent) => {
    const { hash, parts } = definitionOf(file, agent.tools.values());
    const drydock = {
      kind: 'agent',
      name: file.name,
      program: programOf(file),
      budgets: file.budgets,
      pricing: file.pricing,
      definition: parts,
    };
    const run = await Recorder.open(client, randomUUID(), {
      named: false,
      ...termsOf(file),
      head: { agent_def_hash: hash, input: task, drydock },
    });
    onStart?.(run.id);
    return drive(agent, run, task).finally(() => run.release());
  });
}

/** Replays the run and goes on. A write with no recorded outcome is never made again: it throws `open_intent`. */
export async function resumeAgent(
  id: string,
  { agent: path, client = new Client(), input }: AgentOptions,
): Promise<AgentOutcome> {
  const file = readAgentFile(path);
  const run = await Recorder.open(client, id, termsOf(file));
  try {
    const [head, end] = [run.tape.at(0), run.tape.end as RunEvent];
    if (endsRun(end)) return { run: id, event: end };
    const recorded = head?.kind === 'RunStarted' ? head.payload : undefined;
    const parts = member(recorded?.drydock, 'definition');
    if (!recorded || !parts) throw new DrydockError('wrong_state', `Run ${id} was not started from an agent file.`);
    if (input !== undefined && end.kind !== 'Suspended' && end.kind !== 'BudgetExceeded') {
      throw new DrydockError('wrong_state', `Run ${id} is not waiting for an input.`);
    }
    return await withAgent(file, (agent) => {
      const changes = changesSince(parts, definitionOf(file, agent.tools.values()));
      if (changes.length > 0) throw badAgent(file, `it is not the agent that began this run: ${changes.join(', ')}`);
      return drive(agent, run, recorded.input, input === undefined ? undefined : encode(input).json);
    });
  } finally {
    await run.release();
  }
}
