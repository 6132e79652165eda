/**
 * `drydock/langchain`: one middleware that makes a `createAgent` agent durable. Telling a retry from a new turn is the
 * server's work; this only says what the agent is about to do, and does as it is told.
 */
import { AIMessage, type ToolMessage } from '@langchain/core/messages';
import { getConfig } from '@langchain/langgraph';
import { type AgentMiddleware, createMiddleware, type ModelRequest, type ToolCallRequest } from 'langchain';
import { currentToolCall, type Extra } from '@/lib/sdk/calls';
import { Client } from '@/lib/sdk/client';
import { DrydockError } from '@/lib/sdk/errors';
import type { Recorder } from '@/lib/sdk/recorder';
import { whyNotRun } from '@/lib/sdk/stop-reason';
import { Invoke, threadHere } from '@/lib/sdk/thread/invoke';
import { requireAnswered } from '@/lib/sdk/thread/model-call';
import { declarationIn, type ThreadOptions } from '@/lib/sdk/thread/options';
import { whyRounded } from '@/lib/sdk/thread/tool-call';
import type { App } from '@/lib/sdk/workflow/app';
import { AppTools } from './app-tools';
import { checkpointerIn, questionOf } from './interrupts';
import { FIRST_DIGEST, givenOf } from './invoke-again';
import { invokeDigest, modelCallOf } from './request';
import { type ModelResult, mark, replyOf, reportReply, restoreReply, type ToolResult } from './results';
import { digestOfListed, Siblings } from './siblings';
import { errorFor, ReadFailed, recordToolCall, type ToolHandler } from './tool-call';

export { reportLines } from '@/lib/domain/runs/graph/report-text';
export { currentToolCall } from '@/lib/sdk/calls';
export { drydockError } from '@/lib/sdk/errors';
export { Declined } from '@/lib/sdk/outcome';
export { runIdForThread } from '@/lib/sdk/run-names';
export type { ForkPoint } from '@/lib/sdk/thread/options';
export { finishThread } from '@/lib/sdk/threads';
export { analyzeRun, DrydockCallbackHandler } from './callback-handler';
export { invokeAgain } from './invoke-again';

export interface MiddlewareOptions extends ThreadOptions {
  /** Offers an app's tools, subagents and workflows, and holds every tool to its roles. Set `configurable.role` on each invoke. */
  app?: App;
  /** With `app`, also offers `eval`, which runs a script that combines them. */
  interpreter?: boolean;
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
  toolCall: ToolCallRequest['toolCall'],
  role: string | undefined,
  refusal: string,
): Promise<ToolMessage> {
  const call = {
    name: 'permission_denied',
    input: { role, tool: toolCall.name },
    declaration: { effect: 'read' },
  } as const;
  const step = await run.tool(call, async () => ({ failure: refusal }));
  const message = errorFor(toolCall, `Error: ${refusal}`);
  mark(message, step);
  return message;
}

/** Why the call must not run, if the reply that asked for it was stopped part of the way. */
function whyCutOff({ state, toolCall }: ToolCallRequest): string | undefined {
  const reply = state.messages.findLast(AIMessage.isInstance);
  const { stop_reason, finish_reason } = { ...reply?.additional_kwargs, ...reply?.response_metadata } as Extra;
  return whyNotRun(stop_reason ?? finish_reason, reply?.tool_calls?.at(-1)?.id === toolCall.id);
}

/** An invoke, and what its latest reply was offered and asked for. */
interface Current {
  invoke: Invoke;
  siblings: Siblings;
  offeredTools?: string[];
}

export function drydockMiddleware(options: MiddlewareOptions = {}): AgentMiddleware<undefined, undefined, unknown> {
  const { client = options.app?.registry.client ?? new Client() } = options;
  const own = options.app && new AppTools(options.app, options.interpreter ?? false);
  /** By LangGraph's control object, which it makes anew for each invoke and hands down to nested agents. */
  const invokes = new WeakMap<object, Map<string, Current>>();

  function begin(thread: string): Current {
    const config = getConfig();
    const name = options.name ?? (config.metadata?.lc_agent_name as string | undefined);
    const invoke = new Invoke(
      thread,
      { ...options, client, name },
      { kind: 'langchain', role: own?.roleOf(givenRole()) },
    );
    const checkpointer = checkpointerIn(config);
    invoke.findQuestion = checkpointer && (() => questionOf(checkpointer, thread));
    return { invoke, siblings: new Siblings() };
  }

  function current(): Current {
    const { control, configurable } = getConfig();
    if (!control) throw new DrydockError('not_configured', 'This middleware needs @langchain/langgraph 1.7 or later.');
    const thread = threadHere(configurable?.thread_id, 'Invoke the agent with { configurable: { thread_id } }');
    const threads = invokes.get(control) ?? new Map<string, Current>();
    const found = threads.get(thread) ?? begin(thread);
    invokes.set(control, threads.set(thread, found));
    return found;
  }

  async function callTool(
    run: Recorder,
    { offeredTools }: Current,
    request: ToolCallRequest,
    handler: ToolHandler,
  ): Promise<ToolResult | ReadFailed> {
    const { toolCall } = request;
    const { name, args: input, id: callId } = toolCall;
    const role = givenRole();
    const refusal = own?.refusal(toolCall, role);
    if (refusal) return deny(run, toolCall, own?.roleOf(role), refusal);
    const runnable = own?.runnable(toolCall, role);
    const tool = runnable?.tool ?? request.tool;
    const config = getConfig();
    const extra = checkpointerIn(config) && {
      checkpoint: config.configurable?.checkpoint_map?.[''],
      listed: digestOfListed(request),
    };
    const declaration = runnable?.declaration ?? declarationIn(options, name);
    const call = { name, input, callId, declaration, extra, signal: request.runtime.signal };
    if (!tool && !run.effectOf(call) && !offeredTools?.includes(name)) {
      const choice = offeredTools ? `, try one of [${offeredTools.join(', ')}]` : '';
      return errorFor(toolCall, `Error: ${name} is not a valid tool${choice}.`);
    }
    const why = whyCutOff(request) ?? whyRounded(run, call);
    // A call that the log holds has been made, and its result is replayed.
    if (why && !(await run.inTurn(async () => run.tape.next?.kind === 'ToolCallRequested')))
      return errorFor(toolCall, why);
    return recordToolCall(run, { ...request, tool }, handler, call);
  }

  /** What stands in for a step that the thread cannot make while it waits for a person. */
  function parkedReply({ invoke }: Current, error: unknown): string {
    const reply = invoke.parkedReply(error);
    if (reply === undefined) throw error;
    return reply;
  }

  return createMiddleware({
    name: 'Drydock',

    tools: own?.tools,

    beforeAgent(state) {
      const [{ invoke }, config] = [current(), getConfig()];
      const start = { ...state, messages: [...state.messages] };
      const digest: string =
        (!currentToolCall() && config.configurable?.[FIRST_DIGEST]) || invokeDigest(state.messages);
      invoke.digest = digest;
      invoke.isNewMessage = true;
      invoke.keep(() => givenOf(start, config, digest));
    },

    async wrapModelCall(whole, handler) {
      const now = current();
      const { invoke } = now;
      const [request, grants] = offered(whole as ModelRequest, own);
      const call = await modelCallOf(request, { ...grants, invoke: invoke.digest });
      invoke.digest = undefined;
      Object.assign(now, { siblings: new Siblings(), offeredTools: request.tools.map(({ name }) => String(name)) });
      async function record(run: Recorder): Promise<AIMessage> {
        let live: ModelResult | undefined;
        const step = await run.model(call, async () => {
          live = await handler(request as typeof whole);
          return reportReply(live);
        });
        requireAnswered(run.id, step);
        const result = live ?? restoreReply(step, request.state.messages);
        mark(replyOf(result), step);
        return result as AIMessage;
      }
      const reply = invoke.stop ? Promise.reject(invoke.stop) : invoke.step(record);
      return reply.catch((error) => new AIMessage(parkedReply(now, error)));
    },

    async wrapToolCall(request, handler) {
      const now = current();
      const result = await now.siblings
        .inOrder(request, () => now.invoke.step((run) => callTool(run, now, request, handler)))
        .catch((error) => errorFor(request.toolCall, parkedReply(now, error)));
      if (result instanceof ReadFailed) throw result.error;
      return result;
    },

    afterAgent: () => current().invoke.finish(),
  });
}
