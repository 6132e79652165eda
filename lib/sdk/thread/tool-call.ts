/** A thread's tool calls: what is refused before it runs, and what is recorded of a tool that throws. */
import { printPath } from '@/lib/json/path';
import type { CurrentCall, Report, ToolCall } from '@/lib/sdk/calls';
import { drydockError, hasCode, isStoppedAtCase, messageOf } from '@/lib/sdk/errors';
import { Declined, isDeclined, replayedError } from '@/lib/sdk/outcome';
import type { Recorder } from '@/lib/sdk/recorder';
import type { Invoke } from './invoke';
import { declarationIn } from './options';

function pathOfRounded(value: unknown): PropertyKey[] | undefined {
  if (typeof value === 'number') return Number.isInteger(value) && !Number.isSafeInteger(value) ? [] : undefined;
  for (const [key, part] of typeof value === 'object' && value ? Object.entries(value) : []) {
    const path = pathOfRounded(part);
    if (path) return [key, ...path];
  }
}

/** A framework reads a model's numbers as floats, so a long id may already have become another. */
export function whyRounded(run: Recorder, call: ToolCall): string | undefined {
  const path = run.effectOf(call) === 'read' ? undefined : pathOfRounded(call.input);
  return path && `${printPath(path)} has too many digits to be read exactly, so this was not run. Send it as a string.`;
}

/** What to record of an error that shows nothing about a write, or undefined if the recorder is to judge it. */
export function reportHarmlessError(error: unknown, { effect, signal }: CurrentCall): Report | undefined {
  if (effect === 'write' || isDeclined(error) || signal.aborted) return undefined;
  const inner = drydockError(error);
  // A read stays open while a run inside it waits for a person, since it has not failed.
  if (effect === 'read' && (!inner || isStoppedAtCase(inner))) return undefined;
  // The call is made again when it is next reached. That goes on with any agent or workflow that stopped inside it.
  return { failure: messageOf(error), retry: true, declined: false, cause: inner && error };
}

/** Gives the tool's result, or throws for the model to hear. If the invoke must end instead, `invoke.stop` says why. */
export async function callTool<Value>(
  invoke: Invoke,
  asked: ToolCall,
  body: (call: CurrentCall) => Value | PromiseLike<Value>,
): Promise<Value> {
  const declaration = declarationIn(invoke.options, asked.name) ?? asked.declaration;
  // An invoke that goes on from an approval starts with a tool. Its digest tells the server if that is a retry.
  const call = { ...asked, declaration, extra: { invoke: invoke.digest } };
  invoke.digest = undefined;
  let live: { error?: unknown } | undefined;

  async function perform(current: CurrentCall): Promise<Report<Value>> {
    live = {};
    try {
      return { value: await body(current) };
    } catch (error) {
      live = { error };
      const report = reportHarmlessError(error, current);
      if (report) return report as Report<Value>;
      throw error;
    }
  }

  async function record(run: Recorder): Promise<{ value: Value } | { error: unknown }> {
    const rounded = whyRounded(run, call);
    if (rounded) return { error: new Declined(rounded) };
    try {
      const step = await run.tool(call, perform);
      if (step.failure === undefined) return step;
      if (!step.performed) return { error: replayedError(run.id, call.name, step) };
      throw live?.error;
    } catch (error) {
      if (!drydockError(error)) return { error };
      // The operator's schema refused the input, and nothing has happened. The model can correct that.
      if (!hasCode(error, 'bad_request') || (live && run.effectOf(call) !== 'read')) throw error;
      return { error: new Declined(error.message) };
    }
  }

  if (invoke.stop) throw invoke.stop;
  const ending = await invoke.step(record).catch((error) => {
    invoke.stop ??= drydockError(error);
    throw error;
  });
  if ('error' in ending) throw ending.error;
  return ending.value;
}
