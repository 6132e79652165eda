/**
 * The Agents SDK turns a tool's error into text for the model before anything outside the tool can see it. A timeout would
 * then pass for a result. So a tool is recorded from the inside, by being made with this `tool`.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { type FunctionTool, tool as plainTool, type RunContext, type Tool } from '@openai/agents';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { unlessAborted } from '@/lib/sdk/abort';
import type { Declaration } from '@/lib/sdk/calls';
import { DrydockError } from '@/lib/sdk/errors';
import { Declined, isDeclined } from '@/lib/sdk/outcome';
import type { Invoke } from '@/lib/sdk/thread/invoke';
import { callTool } from '@/lib/sdk/thread/tool-call';

type Details = Parameters<FunctionTool['invoke']>[2];

/** It is unset in a tool's body, so that an agent which the tool runs is not taken for a part of this one. */
export const currentInvoke = new AsyncLocalStorage<Invoke | undefined>();

/** A model is told of a tool in a new object, which shares only its parameters with the tool. */
const recorded = new WeakSet<object>();

export const isRecorded = ({ parameters }: { parameters: object }): boolean => recorded.has(parameters);

function marked<Made extends Pick<FunctionTool, 'parameters'>>(made: Made): Made {
  made.parameters = { ...made.parameters };
  recorded.add(made.parameters);
  return made;
}

function record<Value>(
  call: { name: string; input: unknown; declaration?: Declaration },
  details: Details,
  body: Parameters<typeof callTool<Value>>[2],
): Promise<Value> {
  const invoke = currentInvoke.getStore();
  if (!invoke)
    throw new DrydockError(
      'thread_id_missing',
      `${call.name} was not run. Run its agent with drydockThread(thread).run.`,
    );
  const asked = { ...call, callId: details?.toolCall?.callId, signal: details?.signal };
  return callTool(invoke, asked, (current) => currentInvoke.run(undefined, body, current));
}

/** How long a write may go on after its time is up, since its result is worth more than promptness. */
const LATE_WRITE_MS = 5000;

/** As in the Agents SDK, a model is not told an error's words. A decline's are meant for it. */
const tellModel = (_context: unknown, error: unknown): string =>
  isDeclined(error) ? `This was not done: ${error.message}` : 'The tool failed.';

/**
 * The Agents SDK's `tool`, with each call recorded. It keeps `timeoutMs` itself, because the SDK would tell the model to
 * try again while the write went on.
 */
export const tool = (({ timeoutMs, ...options }: Parameters<typeof plainTool>[0]) => {
  const execute = (input: never, context?: RunContext, details?: Details): Promise<unknown> =>
    record({ name: made.name, input }, details, ({ effect, signal }) => {
      const limit = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs);
      const own = limit ? { ...details, signal: AbortSignal.any([signal, limit]) } : details;
      const running = Promise.resolve(options.execute(input, context, own));
      return unlessAborted(running, limit, effect === 'read' ? 0 : LATE_WRITE_MS);
    });
  const defaults = { name: options.execute.name, errorFunction: options.outputSchema ? null : tellModel };
  const made = plainTool({ ...defaults, ...options, execute } as Parameters<typeof plainTool>[0]);
  return marked(made);
}) as typeof plainTool;

/** Records a tool that was made elsewhere and changes nothing, such as an MCP server's search or `agent.asTool()`. */
export function readTool<Given extends Tool<never>>(given: Given): Given {
  if (given.type !== 'function') return given;
  const invoke: typeof given.invoke = (context, text, details) => {
    const input = unlessThrown(() => JSON.parse(text)) ?? text;
    return record({ name: given.name, input, declaration: { effect: 'read' } }, details, ({ effect }) => {
      if (effect !== 'read') throw new Declined(`${given.name} is declared as a write, so readTool cannot run it.`);
      return given.invoke(context, text, details);
    });
  };
  return marked({ ...(given as Given & FunctionTool), invoke });
}
