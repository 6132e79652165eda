/** `drydock/openai-agents`: the OpenAI Agents SDK's `run`, made durable for one thread. */
import {
  Agent,
  type AgentInputItem,
  type RunConfig,
  RunContext,
  Runner,
  type RunResult,
  RunState,
  type run,
  type StreamedRunResult,
} from '@openai/agents';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { DrydockError } from '@/lib/sdk/errors';
import { approvalQuestion, approvalsIn } from '@/lib/sdk/thread/approvals';
import { dataIn, nothingKept, unfinishedInvoke } from '@/lib/sdk/thread/given';
import { Invoke, threadHere } from '@/lib/sdk/thread/invoke';
import { digestOfMessages } from '@/lib/sdk/thread/model-call';
import type { ThreadOptions } from '@/lib/sdk/thread/options';
import { durableModel } from './models';
import { currentInvoke } from './tools';

export { currentToolCall } from '@/lib/sdk/calls';
export { drydockError } from '@/lib/sdk/errors';
export { Declined } from '@/lib/sdk/outcome';
export { runIdForThread } from '@/lib/sdk/run-names';
export { finishThread } from '@/lib/sdk/threads';
export { readTool, tool } from './tools';

// biome-ignore lint/suspicious/noExplicitAny: the Agents SDK's own bound for an agent of any context and output
type AnyAgent = Agent<any, any>;
type State = RunState<unknown, AnyAgent>;
type Input = string | AgentInputItem[] | State;
type RunOptions = Omit<NonNullable<Parameters<typeof run>[2]>, 'stream'> & { stream?: boolean };
type Result = RunResult<unknown, AnyAgent> | StreamedRunResult<unknown, AnyAgent>;

export interface AgentsThreadOptions extends ThreadOptions {
  /** What you would give `new Runner`. */
  runner?: Partial<RunConfig>;
}

export interface AgentsThread {
  run: typeof run;
  /** Goes on with the thread's unanswered invoke. Its input and its context are kept. Give it any `session` again. */
  invokeAgain<Own extends AnyAgent>(agent: Own, options?: Omit<RunOptions, 'stream'>): Promise<RunResult<unknown, Own>>;
}

interface Given {
  input?: string | AgentInputItem[];
  /** Instead of `input`, for a run that goes on from an approval. */
  state?: string;
  context?: object;
  previousResponseId?: string;
}

/** An agent's own model outranks the runner's, so it is wrapped where it stands. */
function wrapModels(first: AnyAgent): void {
  const agents = new Set([first]);
  for (const agent of agents) {
    if (typeof agent.model === 'object') agent.model = durableModel(agent.model);
    for (const handoff of agent.handoffs) agents.add(handoff instanceof Agent ? handoff : handoff.agent);
  }
}

function runnerOf(config: Partial<RunConfig> = {}): Runner {
  const { model, modelProvider } = new Runner(config).config;
  return new Runner({
    ...config,
    ...(typeof model === 'object' && { model: durableModel(model) }),
    modelProvider: { getModel: async (name) => durableModel(await modelProvider.getModel(name), name) },
  });
}

function givenOf(input: Input, { context, previousResponseId }: RunOptions): Given {
  if (input instanceof RunState) return { state: input.toString() };
  return { input, context: dataIn(context instanceof RunContext ? context.context : context), previousResponseId };
}

async function end(invoke: Invoke, { interruptions, state }: Result): Promise<void> {
  // An agent that stops at a tool's result has made no further model call, where it would have been stopped.
  if (invoke.stop) await invoke.end();
  else if (interruptions.length === 0) await invoke.finish();
  else {
    invoke.keep(() => givenOf(state, {}));
    const calls = interruptions.map(({ name = '', arguments: text = 'null' }) => ({
      name,
      input: unlessThrown(() => JSON.parse(text)) ?? text,
    }));
    await invoke.end(approvalQuestion(calls));
  }
}

export function drydockThread(thread: string, own: AgentsThreadOptions = {}): AgentsThread {
  async function runAgent(agent: AnyAgent, input: Input, options: RunOptions = {}): Promise<Result> {
    if (options.conversationId) {
      const why = 'A retry would add its messages to OpenAI’s conversation again';
      throw new DrydockError('not_configured', `A thread cannot use conversationId. ${why}. Use a session.`);
    }
    const invoke = new Invoke(threadHere(thread), { name: agent.name, ...own }, { kind: 'openai-agents' });
    invoke.isNewMessage = !(input instanceof RunState);
    if (input instanceof RunState) invoke.digest = digestOfMessages(input.history);
    // The runner changes a state as it goes, so this cannot wait.
    const given = givenOf(input, options);
    invoke.keep(() => given);
    wrapModels(agent);
    try {
      const running = (): Promise<Result> => runnerOf(own.runner).run(agent, input, options as never);
      const result = await currentInvoke.run(invoke, running);
      if ('completed' in result) return endWithStream(invoke, result);
      await end(invoke, result);
      if (invoke.stop && invoke.parkedReply(invoke.stop) === undefined) throw invoke.stop;
      return result;
    } catch (error) {
      await invoke.end();
      throw invoke.stop ?? error;
    }
  }

  function endWithStream(invoke: Invoke, result: StreamedRunResult<unknown, AnyAgent>): Result {
    const completed = result.completed.then(
      () => (result.cancelled ? invoke.end() : end(invoke, result)),
      (error) => invoke.end().then(() => Promise.reject(error)),
    );
    completed.catch(() => {});
    return Object.defineProperty(result, 'completed', { value: completed });
  }

  async function invokeAgain(agent: AnyAgent, options: RunOptions = {}): Promise<Result> {
    const { given, answer } = await unfinishedInvoke<Given>(thread, own.client);
    if (!given) throw nothingKept(thread);
    const { input = [], state: saved, ...kept } = given;
    if (!saved) return runAgent(agent, input, { ...kept, ...options });
    const state = await (options.context
      ? RunState.fromStringWithContext(agent, saved, new RunContext<unknown>(options.context))
      : RunState.fromString(agent, saved));
    const asked = answer ? state.getInterruptions() : [];
    const approvals = approvalsIn(answer?.value, asked.length);
    for (const [at, item] of asked.entries()) {
      if (approvals[at]?.approved) state.approve(item);
      else state.reject(item, { message: approvals[at]?.message });
    }
    return runAgent(agent, state, options);
  }

  return { run: runAgent as typeof run, invokeAgain: invokeAgain as AgentsThread['invokeAgain'] };
}
