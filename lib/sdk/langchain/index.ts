/**
 * `drydock/langchain`: one middleware that makes a `createAgent` agent durable. Telling a retry from a new turn is the
 * server's work; this only says what the agent is about to do, and does as it is told.
 */
import { AIMessage, ToolMessage } from '@langchain/core/messages';
import { getConfig } from '@langchain/langgraph';
import { type AgentMiddleware, createMiddleware, type ModelRequest, type ToolCallRequest } from 'langchain';
import { type Effect, LANGCHAIN_AGENT } from '@/lib/domain/log/events';
import { currentToolCall, type Declaration, type Extra } from '@/lib/sdk/calls';
import { Client } from '@/lib/sdk/client';
import { DrydockError } from '@/lib/sdk/errors';
import { Recorder } from '@/lib/sdk/recorder';
import { whyNotRun } from '@/lib/sdk/stop-reason';
import { refuseIfClosed, runIdForThread } from '@/lib/sdk/threads';
import type { App } from '@/lib/sdk/workflow/app';
import { AppTools } from './app-tools';
import { Invoke, type Rank } from './invoke';
import { invokeDigest, modelCallOf } from './request';
import { type ModelResult, mark, replyOf, reportReply, restoreReply, type ToolResult } from './results';
import { recordToolCall, type ToolHandler } from './tool-call';

export { reportLines } from '@/lib/domain/runs/graph/report-text';
export { currentToolCall } from '@/lib/sdk/calls';
export { drydockError } from '@/lib/sdk/errors';
export { Declined } from '@/lib/sdk/outcome';
export { finishThread, runIdForThread } from '@/lib/sdk/threads';
export { analyzeRun, DrydockCallbackHandler } from './callback-handler';

export interface ForkPoint {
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
  onFork?: (fork: ForkPoint) => void;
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

function rankOf({ state, toolCall: { id } }: ToolCallRequest): Rank {
  const at = state.messages.findLastIndex(AIMessage.isInstance);
  const listed = (state.messages[at] as AIMessage | undefined)?.tool_calls?.map((call) => call.id) ?? [];
  const answered = state.messages.slice(at + 1).map((message) => (message as ToolMessage).tool_call_id);
  return {
    id,
    after: listed.slice(0, Math.max(0, listed.indexOf(id))).filter((other) => !answered.includes(other as string)),
  };
}

/** Why the call must not run, if the reply that asked for it was stopped part of the way. */
function whyCutOff({ state, toolCall }: ToolCallRequest): string | undefined {
  const reply = state.messages.findLast(AIMessage.isInstance);
  const { stop_reason, finish_reason } = { ...reply?.additional_kwargs, ...reply?.response_metadata } as Extra;
  return whyNotRun(stop_reason ?? finish_reason, reply?.tool_calls?.at(-1)?.id === toolCall.id);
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
      const recorder: Recorder = await Recorder.open(client, run, {
        head,
        recordPrompts,
        onFork: (at) => onFork?.({ at, thread, run: recorder.id }),
      });
      await refuseIfClosed(recorder, thread);
      return recorder;
    };
    const threads = invokes.get(control) ?? new Map<string, Invoke>();
    const current = threads.get(thread) ?? new Invoke(`${client.identity} ${run}`, open);
    invokes.set(control, threads.set(thread, current));
    return current;
  }

  async function callTool(run: Recorder, request: ToolCallRequest, handler: ToolHandler): Promise<ToolResult> {
    const { name, id } = request.toolCall;
    const role = givenRole();
    const refusal = own?.refusal(request.toolCall, role);
    if (refusal) return deny(run, request.toolCall, own?.roleOf(role), refusal);
    // A call that the log holds has been made, and its result is replayed.
    const cutOff = run.tape.next?.kind === 'ToolCallRequested' ? undefined : whyCutOff(request);
    if (cutOff) return new ToolMessage({ name, tool_call_id: id ?? '', status: 'error', content: cutOff });
    const runnable = own?.runnable(request.toolCall, role);
    const declared = runnable?.declaration ?? (Object.hasOwn(tools, name) ? tools[name] : undefined);
    const declaration = typeof declared === 'string' ? { effect: declared } : declared;
    return recordToolCall(run, { ...request, tool: runnable?.tool ?? request.tool }, handler, declaration);
  }

  return createMiddleware({
    name: 'Drydock',

    tools: own?.tools,

    beforeAgent({ messages }) {
      invoke().input = invokeDigest(messages);
    },

    async wrapModelCall(whole, handler) {
      const current = invoke();
      const [request, grants] = offered(whole as ModelRequest, own);
      const call = await modelCallOf(request, { ...grants, invoke: current.input });
      current.input = undefined;
      return current.step(async (run) => {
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
