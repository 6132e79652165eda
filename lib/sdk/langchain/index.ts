/**
 * `drydock/langchain`: one middleware that makes a `createAgent` agent durable. Telling a retry from a new turn is the
 * server's work; this only says what the agent is about to do, and does as it is told.
 */
import { AIMessage, type BaseMessage, ToolMessage } from '@langchain/core/messages';
import { getConfig, isGraphBubbleUp } from '@langchain/langgraph';
import {
  type AgentMiddleware,
  createMiddleware,
  type ModelRequest,
  type ToolCallRequest,
  ToolInvocationError,
} from 'langchain';
import { type Effect, LANGCHAIN_AGENT } from '@/lib/domain/events';
import {
  type CurrentCall,
  currentToolCall,
  type Declaration,
  type Extra,
  type Report,
  type Step,
} from '@/lib/sdk/calls';
import { Client } from '@/lib/sdk/client';
import { DrydockError, drydockError, hasCode, messageOf } from '@/lib/sdk/errors';
import { Recorder } from '@/lib/sdk/recorder';
import { refuseIfClosed, runIdForThread } from '@/lib/sdk/threads';
import type { App } from '@/lib/sdk/workflow/app';
import { AppTools } from './app-tools';
import { Invoke, type Rank } from './invoke';
import { modelCallOf } from './request';
import {
  type ModelResult,
  replyOf,
  reportOutput,
  reportReply,
  restoreOutput,
  restoreReply,
  type ToolResult,
  toolMessageOf,
} from './results';

export { reportLines } from '@/lib/domain/graph/report-text';
export { currentToolCall } from '@/lib/sdk/calls';
export { drydockError } from '@/lib/sdk/errors';
export { finishThread, runIdForThread } from '@/lib/sdk/threads';
export { analyzeRun, DrydockCallbackHandler } from './callback-handler';

export interface Fork {
  at: number;
  thread: string;
  run: string;
}

export interface MiddlewareOptions {
  /** By default, from `DRYDOCK_URL` and `DRYDOCK_TOKEN`. */
  client?: Client;
  /** Shown in the console. By default, the agent's own `name`. */
  name?: string;
  /** Records each model request whole. Otherwise only its hash and the user's question are kept. */
  recordPrompts?: boolean;
  /** The effect of each tool that the operator has not declared. */
  tools?: Record<string, Effect | Declaration>;
  /** Offers an app's tools, subagents and workflows, and holds every tool to its roles. Set `configurable.role` on each invoke. */
  app?: App;
  /** With `app`, also offers `eval`, which runs a script that combines them. */
  interpreter?: boolean;
  /** Called when an invoke leaves the thread's first path, as every later turn does. */
  onFork?: (fork: Fork) => void;
}

function givenRole(): string | undefined {
  const role = getConfig().configurable?.role;
  return typeof role === 'string' ? role : undefined;
}

/** The request with only what its role may use, and a record of what was withheld. */
function offered(request: ModelRequest, own: AppTools | undefined): [ModelRequest, Extra] {
  if (!own) return [request, {}];
  const role = givenRole();
  const withheld = request.tools.map(({ name }) => String(name)).filter((name) => !own.offers(name, role));
  const briefing = own.briefing(role);
  const systemMessage = briefing ? request.systemMessage.concat(`\n\n${briefing}`) : request.systemMessage;
  const tools = request.tools.filter(({ name }) => !withheld.includes(String(name)));
  return [
    { ...request, tools, systemMessage },
    { role: own.roleOf(role), withheld: withheld.length > 0 ? withheld : undefined },
  ];
}

/** A denial is a step of its own, since recording the call itself would say that a write was begun. */
async function deny(
  run: Recorder,
  { name, id }: ToolCallRequest['toolCall'],
  role: string | undefined,
  refusal: string,
): Promise<ToolMessage> {
  const call = { name: 'permission_denied', input: { role, tool: name }, declaration: { effect: 'read' } } as const;
  const step = await run.tool(call, async () => ({ failure: refusal }));
  const message = new ToolMessage({ name, tool_call_id: id ?? '', status: 'error', content: `Error: ${refusal}` });
  mark(message, step);
  return message;
}

function mark(message: BaseMessage | undefined, { marker }: Step): void {
  if (!message) return;
  message.response_metadata = { ...message.response_metadata, drydock: marker };
  message.lc_kwargs.response_metadata = message.response_metadata;
}

function rankOf({ state, toolCall: { id } }: ToolCallRequest): Rank {
  const at = state.messages.findLastIndex(AIMessage.isInstance);
  const listed = (state.messages[at] as AIMessage | undefined)?.tool_calls?.map((call) => call.id) ?? [];
  const answered = state.messages.slice(at + 1).map((message) => (message as ToolMessage).tool_call_id);
  return {
    id,
    after: listed.slice(0, Math.max(0, listed.indexOf(id))).filter((other) => !answered.includes(other as string)),
  };
}

/** What to record of a tool that threw, or nothing if its call should stay open. */
function reportError(error: unknown, { effect, signal }: CurrentCall): Report | undefined {
  // An aborted body may still be running, so nobody can say how it ended.
  if (signal.aborted) return undefined;
  if (isGraphBubbleUp(error))
    return { failure: 'The tool paused, to be run again when the thread resumes.', retry: true };
  // An inner agent or workflow has stopped, and its own run says why. The call is made again to go on with it.
  if (drydockError(error)) return { failure: messageOf(error), retry: true };
  if (ToolInvocationError.isInstance(error) || (error as Error)?.name === 'WorkflowInputError')
    return { failure: messageOf(error), extra: { told_model: true } };
  return effect === 'read' ? undefined : { failure: messageOf(error), retry: effect === 'idempotent' };
}

export function drydockMiddleware(options: MiddlewareOptions = {}): AgentMiddleware<undefined, undefined, unknown> {
  const { client = options.app?.registry.client ?? new Client(), recordPrompts, tools = {}, onFork } = options;
  const own = options.app && new AppTools(options.app, options.interpreter ?? false);
  /** By LangGraph's control object, which it makes anew for each invoke and hands down to nested agents. */
  const invokes = new WeakMap<object, Map<string, Invoke>>();

  function invoke(): Invoke {
    const { control, configurable, metadata } = getConfig();
    const given = configurable?.thread_id;
    if (!control) throw new DrydockError('not_configured', 'This middleware needs @langchain/langgraph 1.7 or later.');
    if (typeof given !== 'string' || !given) {
      throw new DrydockError(
        'thread_id_missing',
        'Invoke the agent with { configurable: { thread_id } }, a string that is not empty.',
      );
    }
    // An agent called from a recorded tool inherits its thread id, and a log has one open call: so it gets its own.
    const outer = currentToolCall();
    const thread = outer ? `${given}/${outer.tool}-${outer.key.slice(-12)}` : given;
    const run = runIdForThread(thread);
    const name = options.name ?? metadata?.lc_agent_name;
    // Only its outer agent can continue an inner one.
    const drydock = {
      kind: 'langchain',
      name,
      role: own?.roleOf(givenRole()),
      program: name && !outer ? `langchain:${name}` : undefined,
    };
    const open = async (): Promise<Recorder> => {
      const head = { agent_def_hash: LANGCHAIN_AGENT, input: { thread_id: thread }, drydock };
      const recorder = await Recorder.open(client, run, {
        head,
        recordPrompts,
        onFork: (at) => onFork?.({ at, thread, run }),
      });
      await refuseIfClosed(recorder, thread);
      return recorder;
    };
    const threads = invokes.get(control) ?? new Map<string, Invoke>();
    const current = threads.get(thread) ?? new Invoke(`${client.url} ${run}`, open);
    invokes.set(control, threads.set(thread, current));
    return current;
  }

  async function callTool(
    run: Recorder,
    request: ToolCallRequest,
    handler: (request: ToolCallRequest) => ToolResult | Promise<ToolResult>,
  ): Promise<ToolResult> {
    const { name, args: input, id: callId } = request.toolCall;
    const role = givenRole();
    const refusal = own?.refusal(request.toolCall, role);
    if (refusal) return deny(run, request.toolCall, own?.roleOf(role), refusal);
    const runnable = own?.runnable(request.toolCall, role);
    const declared = runnable?.declaration ?? (Object.hasOwn(tools, name) ? tools[name] : undefined);
    const declaration = typeof declared === 'string' ? { effect: declared } : declared;
    let live: { result: ToolResult } | { error: unknown } | undefined;
    let step: Step;
    try {
      step = await run.tool({ name, input, callId, declaration, signal: request.runtime.signal }, async (call) => {
        try {
          live = { result: await handler({ ...request, tool: runnable?.tool ?? request.tool }) };
          return reportOutput(live.result);
        } catch (error) {
          live = { error };
          const report = reportError(error, call);
          if (report) return report;
          throw error;
        }
      });
    } catch (error) {
      // The operator's schema refused the input, and nothing ran. The model can correct that, as it does any bad input.
      if (live || !hasCode(error, 'bad_request')) throw error;
      return new ToolMessage({ name, tool_call_id: callId ?? '', status: 'error', content: error.message });
    }
    const result = live && 'result' in live ? live.result : restoreOutput(step, request.toolCall);
    if (!result && live && 'error' in live) throw live.error;
    if (!result)
      throw new DrydockError('tool_failed', `${name} is recorded as failed at seq ${step.seq}: ${step.failure}`, {
        run: run.id,
        seq: step.seq,
        tool: name,
      });
    mark(toolMessageOf(result), step);
    return result;
  }

  return createMiddleware({
    name: 'Drydock',

    tools: own?.tools,

    async wrapModelCall(whole, handler) {
      const [request, grants] = offered(whole as ModelRequest, own);
      const call = await modelCallOf(request, grants);
      return invoke().step(async (run) => {
        let live: ModelResult | undefined;
        const step = await run.model(call, async () => {
          live = await handler(request as typeof whole);
          return reportReply(live);
        });
        if (step.failure !== undefined) {
          throw new DrydockError(
            'model_failed',
            `The model call at seq ${step.seq} is recorded as failed: ${step.failure}`,
            { run: run.id, seq: step.seq },
          );
        }
        const result = live ?? restoreReply(step, request.state.messages);
        mark(replyOf(result), step);
        return result as AIMessage;
      });
    },

    wrapToolCall: (request, handler) => invoke().step((run) => callTool(run, request, handler), rankOf(request)),

    afterAgent: () => invoke().finish(),
  });
}
