/** One of an agent's tool calls: from LangChain's request to the recorder, and from what is recorded back to the agent. */
import { ToolMessage } from '@langchain/core/messages';
import { ToolInputParsingException } from '@langchain/core/tools';
import { isGraphBubbleUp } from '@langchain/langgraph';
import { MiddlewareError, type ToolCallRequest, ToolInvocationError } from 'langchain';
import type { CallResult, CurrentCall, Report, ToolCall } from '@/lib/sdk/calls';
import { drydockError, hasCode, messageOf } from '@/lib/sdk/errors';
import { Declined, isDeclined, recordable, replayedError } from '@/lib/sdk/outcome';
import type { Recorder } from '@/lib/sdk/recorder';
import { reportHarmlessError } from '@/lib/sdk/thread/tool-call';
import { mark, reportOutput, restoreOutput, type ToolResult, toolMessageOf } from './results';

export type ToolHandler = (request: ToolCallRequest) => ToolResult | Promise<ToolResult>;

/** A tool's own schema refused its input, so its body never began. The model is told, and can correct it. */
export class RefusedInput extends Declined {}

/** LangChain drops the result of a tool whose signal has aborted. So a write is given this long to finish first. */
const ABORT_GRACE_MS = 5000;

const unwrapped = (error: unknown): unknown =>
  MiddlewareError.isInstance(error) && error.cause ? unwrapped(error.cause) : error;

function delayed(signal: AbortSignal): AbortSignal {
  const later = new AbortController();
  const abort = (): void => void setTimeout(() => later.abort(signal.reason), ABORT_GRACE_MS).unref();
  if (signal.aborted) later.abort(signal.reason);
  else signal.addEventListener('abort', abort, { once: true });
  return later.signal;
}

type Invocable = { invoke(input: unknown, config?: { signal?: AbortSignal }): Promise<unknown> };

/** How a write's own tool ended, whatever the middleware that is listed after Drydock's then makes of that. */
class WriteWatch {
  /** Set while the write may have happened. */
  began = false;
  failure: { error: unknown; inputRefused: boolean } | undefined;

  /** The tool, which runs once for one go-ahead, unless it has shown that nothing happened. */
  guard<Tool extends object>(tool: Tool): Tool {
    const invoke: Invocable['invoke'] = async (input, config) => {
      if (this.began) throw this.failure?.error ?? new Error('This write has already been made.');
      [this.began, this.failure] = [true, undefined];
      try {
        return await (tool as Invocable).invoke(input, { ...config, signal: config?.signal && delayed(config.signal) });
      } catch (error) {
        // The same exception from a tool that this one calls in its body holds that tool's input.
        const inputRefused = error instanceof ToolInputParsingException && error.output === JSON.stringify(input);
        this.failure = { error, inputRefused };
        this.began = !(inputRefused || isDeclined(error) || isGraphBubbleUp(error));
        throw error;
      }
    };
    return Object.assign(Object.create(tool), { invoke });
  }
}

/** What to record of an error, or nothing if the recorder is to judge it. */
function reportError(error: unknown, call: CurrentCall, watch: WriteWatch): Report | undefined {
  const declinedForModel = { failure: messageOf(error), declined: true, extra: { told_model: true } };
  if (watch.began) return undefined;
  // LangGraph runs a paused tool again from its start, so pausing is the tool's word that it has done nothing yet.
  if (isGraphBubbleUp(error))
    return { failure: 'The tool paused, to be run again when the thread resumes.', retry: true };
  const unfit = call.effect !== 'write' && !call.signal.aborted && ToolInvocationError.isInstance(error);
  if (error instanceof RefusedInput || watch.failure?.inputRefused || unfit) return declinedForModel;
  return reportHarmlessError(error, call);
}

/** What to record of a result. Later middleware may have made one out of the tool's error, or out of no tool at all. */
function reportResult(result: ToolResult, request: ToolCallRequest, { failure, began }: WriteWatch): Report {
  const report = recordable(() => reportOutput(result));
  const text = toolMessageOf(result)?.text;
  if (failure) return { failure: messageOf(failure.error), declined: !began, extra: { told_model: true, text } };
  const noSuchTool = !request.tool && text?.startsWith(`Error: ${request.toolCall.name} is not a valid tool`);
  return 'failure' in report ? { ...report, declined: noSuchTool } : report;
}

export const errorFor = ({ name, id }: ToolCallRequest['toolCall'], content: string): ToolMessage =>
  new ToolMessage({ name, tool_call_id: id ?? '', status: 'error', content });

/**
 * A read's own error, which leaves the thread free to go on. Plain LangChain tells the model of one, but ends the invoke if
 * it comes through a middleware, unless it has this brand. It is still thrown, for middleware that retries to see.
 */
export class ReadFailed {
  readonly error: Error;

  constructor(thrown: unknown) {
    const error = thrown instanceof Error ? thrown : new Error(String(thrown));
    const own = Object.getOwnPropertyDescriptors(error);
    // A copy, since the tool may throw one error object again.
    this.error = Object.create(Object.getPrototypeOf(error), {
      ...own,
      name: { value: error.name },
      message: { value: error.message },
      '~brand': { value: 'ToolInvocationError' },
    });
  }
}

export async function recordToolCall(
  run: Recorder,
  request: ToolCallRequest,
  handler: ToolHandler,
  call: ToolCall,
): Promise<ToolResult | ReadFailed> {
  let live: { result: ToolResult } | { error: unknown } | undefined;

  async function perform(call: CurrentCall): Promise<Report> {
    const watch = new WriteWatch();
    const tool = call.effect === 'write' && request.tool ? watch.guard(request.tool) : request.tool;
    let result: ToolResult;
    try {
      result = await handler({ ...request, tool });
    } catch (error) {
      live = { error };
      const report = reportError(unwrapped(error), call, watch);
      if (report) return report;
      // If the tool returned and something after it threw, the write has happened, whatever that error says.
      if (watch.began && !watch.failure)
        return recordable(() => {
          throw error;
        });
      throw watch.failure ? watch.failure.error : unwrapped(error);
    }
    live = { result };
    return reportResult(result, request, watch);
  }

  /** A pause, an abort and a stop of Drydock's own are not the tool's failure. */
  function failed(error: unknown): ReadFailed {
    const isOwn =
      !isGraphBubbleUp(error) &&
      !call.signal?.aborted &&
      (drydockError(error)?.code ?? 'tool_failed') === 'tool_failed';
    if (!isOwn || run.effectOf(call) !== 'read') throw error;
    return new ReadFailed(unwrapped(error));
  }
  let step: CallResult;
  try {
    step = await run.tool(call, perform);
  } catch (error) {
    // The operator's schema refused the input, and nothing ran. The model can correct that, as it does any bad input.
    if (hasCode(error, 'bad_request') && (!live || run.effectOf(call) === 'read'))
      return errorFor(request.toolCall, error.message);
    return failed(error);
  }
  // A read that had a head start may have been given an earlier result instead.
  const ended = step.performed ? live : undefined;
  const result = ended && 'result' in ended ? ended.result : restoreOutput(step, request.toolCall);
  if (!result) return failed(ended && 'error' in ended ? ended.error : replayedError(run.id, call.name, step));
  mark(toolMessageOf(result), step);
  return result;
}
