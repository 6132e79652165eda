/** `run` and `resume`: an agent file's agent, driven in this process. */
import { setTimeout as sleep } from 'node:timers/promises';
import { paths } from '@/lib/api/paths';
import { BUDGETS } from '@/lib/domain/log/budgets';
import { parseJson } from '@/lib/json/parse';
import { prettyJson } from '@/lib/json/pretty';
import { stringOf } from '@/lib/json/value';
import { type AgentOutcome, resumeAgent, runAgent } from '@/lib/sdk/agent';
import { Client } from '@/lib/sdk/client';
import { hasCode } from '@/lib/sdk/errors';
import type { Remote } from '@/lib/sdk/http';
import { jsonArgument } from './arguments';
import { findRunId, remoteFromEnvironment } from './remote';
import { printable } from './terminal';

interface Flags {
  agent: string;
  input?: string;
}

function inputOf({ input }: Flags): unknown {
  const text = jsonArgument('--input', input);
  return text && parseJson(text);
}

function words({ run, event }: AgentOutcome, { agent }: Flags): string {
  const resume = `drydock resume ${run} --agent ${agent}`;
  switch (event.kind) {
    case 'RunCompleted':
      return stringOf(event.payload.output) ?? prettyJson(event.payload.output.text);
    case 'BudgetExceeded': {
      const { budget, observed } = event.payload;
      const extend = `{"extend":{"${BUDGETS[budget.kind].field}":N}}`;
      return `parked: over its ${budget.kind} budget, at ${observed.text} of ${budget.limit.text}.\nExtend it in the inbox, or with: ${resume} --input '${extend}'`;
    }
    case 'Suspended':
      return `parked: ${event.payload.reason}\nAnswer it in the inbox, or with: ${resume} --input JSON\nThe answer's schema: ${event.payload.input_schema.text}`;
    case 'SleepStarted':
      return `sleeping until ${event.payload.wake_at}. After that: ${resume}`;
    case 'RunFailed':
      return `The run failed: ${event.payload.error}`;
    default:
      return 'The run was abandoned.';
  }
}

function report(outcome: AgentOutcome, flags: Flags): void {
  console.log(words(outcome, flags).split('\n').map(printable).join('\n'));
  if (outcome.event.kind === 'RunFailed') process.exitCode = 1;
}

/** Says what a person must do about the write that a run has stopped at. Any other error is thrown on. */
function reportStop(error: unknown, { url }: Remote): void {
  if (!hasCode(error, 'open_intent', 'tool_needs_resolution', 'write_held')) throw error;
  const { run: id = '', seq = 0, tool, input, key, cause } = error.facts;
  const where = `at ${url}${paths.resolve(id, seq)} or with \`drydock resolve\`. Then resume again.`;
  const unknown = [
    ...(error.code === 'tool_needs_resolution' ? [error.message] : []),
    `Run ${id} needs reconciliation and cannot be resumed automatically. This write may or may not have happened:`,
    `  seq    ${seq}`,
    `  tool   ${tool}`,
    `  input  ${input}`,
    `  key    ${key}`,
    `Find out, and record it ${where}`,
  ];
  const lines =
    error.code === 'write_held'
      ? [error.message, `Decide ${where}`]
      : cause === 'open_call'
        ? [error.message]
        : unknown;
  console.log(lines.map(printable).join('\n'));
  process.exitCode = 1;
}

export async function run(flags: Flags): Promise<void> {
  const remote = remoteFromEnvironment();
  const onStart = (id: string): void => console.log(`run ${id}`);
  await runAgent({ agent: flags.agent, input: inputOf(flags), client: new Client(remote), onStart }).then(
    (outcome) => report(outcome, flags),
    (error) => reportStop(error, remote),
  );
}

export async function resume(given: string, flags: Flags): Promise<void> {
  const remote = remoteFromEnvironment();
  const id = await findRunId(remote, given);
  const attempt = (): Promise<AgentOutcome> =>
    resumeAgent(id, { agent: flags.agent, input: inputOf(flags), client: new Client(remote) });
  try {
    // A driver that was killed still holds its lease for a moment. One that is alive will have renewed it.
    const outcome = await attempt().catch(async (error) => {
      const seconds = hasCode(error, 'lease_held') ? error.facts.lapsesInSeconds : undefined;
      if (!seconds) throw error;
      console.error(`Waiting ${seconds} s to see whether the last driver is still alive.`);
      return sleep(seconds * 1000).then(attempt);
    });
    report(outcome, flags);
    if (outcome.event.kind === 'SleepStarted') process.exitCode = 1;
  } catch (error) {
    reportStop(error, remote);
  }
}
