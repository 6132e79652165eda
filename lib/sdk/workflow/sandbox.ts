/** Runs a script that a model wrote. Its calls are made one at a time, in order, so running it again replays it. */
import { on } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { sha256 } from '@/lib/json/hash';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { messageOf } from '@/lib/sdk/errors';
import { decode, encode } from '@/lib/sdk/values';
import type { Context } from './definitions';
import { stepError } from './failures';
import { type Flow, isHalt } from './flow';
import type { SandboxAnswer, SandboxJob, SandboxReport } from './sandbox-worker';

const MEMORY_MIB = 64;
const MOST_CALLS = 256;
const CONSOLE_LENGTH = 16_384;

export interface Script {
  source: string;
  input?: unknown;
  /** By the name that the script uses. */
  tools: Record<string, (argument: never) => unknown>;
  /** Of computing. Waiting for a tool does not count. */
  computeMs: number;
}

/** A script has only JSON, and its numbers are floats, so an integer too long for one is given as a string. */
export function forScript(value: unknown): unknown {
  const text = JSON.stringify(decode(encode(value).json), (_key, part) =>
    typeof part === 'bigint' ? String(part) : part,
  );
  return JSON.parse(text);
}

/** From here on, a float prints as a power of ten, which nobody takes for an id. */
const LARGEST_IN_DIGITS = 1e21;

function exactOnly(_key: string, part: unknown): unknown {
  const size = typeof part === 'number' ? Math.abs(part) : 0;
  if (size > Number.MAX_SAFE_INTEGER && size < LARGEST_IN_DIGITS)
    throw stepError(`The number ${part} may have lost digits. Give it as a string.`);
  return part;
}

function explain(error: string): Error {
  return stepError(/out of memory/i.test(error) ? `The script ran past its memory limit of ${MEMORY_MIB} MiB.` : error);
}

/** Gives the last value handed to `tools.output`, or else the script's final expression. */
export async function runScript(
  flow: Flow,
  context: Context,
  { source, input, computeMs, ...script }: Script,
): Promise<unknown> {
  let output: { result: unknown } | undefined;
  const tools: Script['tools'] = {
    ...script.tools,
    output({ result = null }: { result?: unknown }) {
      output = { result };
    },
    phase: ({ name }: { name: unknown }) => context.phase(String(name)),
    log: ({ message }: { message: unknown }) => context.log(String(message)),
    llm: ({ prompt, system, model }: Record<string, string>) => context.llm(String(prompt), { system, model }),
  };
  await flow.inTurn(() => flow.enter('script', { kind: 'script', source, digest: `sha256:${sha256(source)}` }));
  const setup = JSON.stringify({
    input: input === undefined ? undefined : forScript(input),
    tools: Object.keys(tools),
    now: (await context.now()).getTime(),
    seed: await context.random(),
  });
  const workerData: SandboxJob = { source, setup, memoryBytes: MEMORY_MIB * 2 ** 20 };
  const worker = new Worker(createRequire(import.meta.url).resolve('#sandbox-worker'), {
    workerData,
    env: {},
    execArgv: [],
  });
  const overrun = new AbortController();
  const reports = on(worker, 'message', { signal: overrun.signal });

  let left = computeMs;
  async function nextReport(): Promise<SandboxReport> {
    const began = performance.now();
    const timer = setTimeout(() => overrun.abort(), left);
    try {
      return (await reports.next()).value[0];
    } catch (error) {
      throw overrun.signal.aborted
        ? stepError(`The script ran past its limit of ${computeMs / 1000} s of computing.`)
        : explain(messageOf(error));
    } finally {
      clearTimeout(timer);
      left -= performance.now() - began;
    }
  }

  try {
    await reports.next();
    const waiting: SandboxReport['calls'] = [];
    let [made, printed] = [0, 0];
    for (;;) {
      const { calls, end } = await nextReport();
      for (const call of calls) {
        if (call[0] !== 'console') waiting.push(call);
        else printed += call[1].length;
        if (call[0] === 'console' && printed <= CONSOLE_LENGTH) context.log(JSON.parse(call[1]));
      }
      if (end && 'error' in end) throw explain(end.error);
      const [name, argument] = waiting.shift() ?? [];
      if (name === undefined || argument === undefined) return output ? output.result : finalValue(end);
      if (++made > MOST_CALLS) throw stepError(`The script ran past its limit of ${MOST_CALLS} tool calls.`);
      let answer: SandboxAnswer;
      try {
        answer = { value: forScript(await tools[name]?.(JSON.parse(argument, exactOnly) as never)) };
      } catch (error) {
        if (isHalt(error) || flow.scope.signal.aborted) throw error;
        answer = { error: messageOf(error) };
      }
      worker.postMessage(answer);
    }
  } finally {
    await worker.terminate();
  }
}

function finalValue(end: { value: string } | undefined): unknown {
  if (!end) throw stepError('The script is waiting for a promise that nothing will settle.');
  if (!end.value) throw stepError('The script ended on a promise or a function, and not on a value.');
  const value: unknown = JSON.parse(end.value);
  return typeof value === 'string' && !(tryParseJson(value) instanceof JsonError) ? JSON.parse(value) : value;
}

export const SCRIPT_RULES = `It runs in QuickJS, with top-level await, and without network, files, require or import.
Each function under \`tools\` takes one object and returns a promise. Give the result with \`await tools.output({ result })\`.
There are also tools.phase({ name }), tools.log({ message }) and tools.llm({ prompt, system }). At most ${MOST_CALLS} calls.`;
