/** What an application declares: tools, workflows and loops. A definition does nothing until an app runs it. */
import type { z } from 'zod';
import type { Effect, Usage } from '@/lib/domain/log/events';
import type { CurrentCall } from '@/lib/sdk/calls';
import type { Lookup } from '@/lib/sdk/lookups';
import type { Channel } from './channel';

export interface StepOptions {
  /** For each try. A read or a model call then fails with `WorkflowStepTimeout`. A write's outcome is then unknown. */
  timeoutMs?: number;
  /** Further tries, for a read or a model call: none by default. */
  retries?: number;
  /** The pause before the first retry: 1,000 by default. It doubles, up to a minute. */
  backoffMs?: number;
}

export interface ToolDefinition<Input extends z.ZodType = z.ZodType, Output = unknown> extends StepOptions {
  name: string;
  description?: string;
  /** A `write`, the default, waits for a person when its outcome is unknown. The others are made again, under the same key. */
  effect?: Effect;
  /** As the keys of an operator's declaration, which wins if there is one. */
  identity?: readonly string[];
  declined?: readonly string[];
  onCrash?: 'retry' | 'park';
  onRepeat?: 'hold' | 'allow';
  input?: Input;
  /** Also makes the form that an operator resolves it with. */
  output?: z.ZodType<Output>;
  run(input: z.output<Input>, call: CurrentCall): Output | Promise<Output>;
  /** Asks the provider what became of a write whose outcome is unknown. A worker runs it. */
  lookup?(...asked: Parameters<Lookup<z.input<Input>>>): ReturnType<Lookup<never, NoInfer<Output>>>;
}

export interface LlmOptions {
  system?: string;
  /** A name from the app's `models`. */
  model?: string;
}

type ParallelBody<Result> = (context: Context) => Result | Promise<Result>;

/** A body's only way to the world. Everything else that it does must depend on these results alone. */
export interface Context {
  readonly run: string;
  /** Aborted at the workflow's timeout, or when a branch has lost its race. */
  readonly signal: AbortSignal;
  /** Shared with branches, whose changes are applied in list order when they have all joined. */
  readonly channel: Channel;
  tool<Input extends z.ZodType, Output>(
    tool: ToolDefinition<Input, Output>,
    input: z.input<Input>,
    options?: StepOptions,
  ): Promise<Output>;
  tool(name: string, input?: unknown, options?: StepOptions): Promise<unknown>;
  llm<Output>(prompt: string, options: LlmOptions & StepOptions & { schema: z.ZodType<Output> }): Promise<Output>;
  llm(prompt: string, options?: LlmOptions & StepOptions): Promise<string>;
  /** Gives the subagent's last text that is not empty. */
  subagent(type: string, prompt: string, options?: StepOptions): Promise<string>;
  workflow<Input extends z.ZodType, Output>(workflow: Workflow<Input, Output>, input: z.input<Input>): Promise<Output>;
  /** Results come in list order. Each branch is a run of its own, and must use the context that it is given. */
  parallel<Result>(
    branches: readonly ParallelBody<Result>[],
    options: { returnExceptions: true },
  ): Promise<(Result | Error)[]>;
  parallel<const Branches extends readonly ParallelBody<unknown>[]>(
    branches: Branches,
    options?: { returnExceptions?: false },
  ): Promise<{ -readonly [At in keyof Branches]: Awaited<ReturnType<Branches[At]>> }>;
  /** The result, or the error, of the first branch to end or to reach a write. The others are stopped, and have made no write. */
  race<const Branches extends readonly ParallelBody<unknown>[]>(
    branches: Branches,
  ): Promise<Awaited<ReturnType<Branches[number]>>>;
  /** True, unless the run had gone past this point before the change of this name was deployed. */
  patched(name: string): Promise<boolean>;
  /** Takes the place of `patched` once no run needs the old code. Remove it when the runs that called `patched` have ended. */
  deprecatePatch(name: string): Promise<void>;
  /** Labels the steps that follow. */
  phase(name: string): void;
  log(text: string): void;
  sleep(ms: number): Promise<void>;
  /** Parks the run until a person has answered in the console. After `timeoutMs` it throws `WorkflowStepTimeout`. */
  ask<Answer>(question: string, schema: z.ZodType<Answer>, options?: { timeoutMs?: number }): Promise<Answer>;
  now(): Promise<Date>;
  random(): Promise<number>;
}

interface Limits {
  /** Branches at a time: 8 by default. */
  maxConcurrency?: number;
  /** Over the run and all its branches. */
  maxSteps?: number;
  /** Of running, across resumes. Time spent parked or in a long sleep does not count. */
  timeoutMs?: number;
  /** The only tools that it may call. */
  usesTools?: readonly string[];
}

interface Contract<Input extends z.ZodType, Output> extends Limits {
  name: string;
  description?: string;
  input?: Input;
  output?: z.ZodType<Output>;
}

export type WorkflowOptions<Input extends z.ZodType, Output> = Contract<Input, Output> &
  (
    | { mode?: 'code'; run(context: Context, input: z.output<Input>): Output | Promise<Output> }
    /** A model writes the body, once for each run, from the description. */
    | { mode: 'llm_authored'; description: string }
  );

export type Workflow<Input extends z.ZodType = z.ZodType, Output = unknown> = WorkflowOptions<Input, Output> & {
  kind: 'workflow';
};

/** Control calls only set what happens next: the rest of the task still runs. */
export interface TaskContext<Task extends string = string> extends Context {
  /** From 1, for each task apart. */
  readonly cycle: number;
  readonly maxCycles: number;
  canIterate(): boolean;
  /** Queues this task again, with `data`. Its successors run after its last iteration. */
  nextIteration(data?: unknown): void;
  /** Queues `task` instead of this one's successors. */
  goto(task: Task, data?: unknown): void;
  /** Ends the loop well. */
  terminate(message?: string): void;
  /** Fails the loop. It outranks `terminate`. */
  cancel(message?: string): void;
}

export interface TaskDefinition<Task extends string = string> {
  next?: readonly Task[];
  /** Binds every way of coming back to the task. Without it, only `nextIteration` is bound, to 10. */
  maxCycles?: number;
  retries?: number;
  // biome-ignore lint/suspicious/noExplicitAny: the task itself says what it passes to its next iteration
  run(context: TaskContext<Task>, data: any): unknown;
}

export interface LoopOptions<Task extends string, Input extends z.ZodType> extends Contract<Input, unknown> {
  /** It is given the loop's input. */
  start: NoInfer<Task>;
  tasks: Record<Task, TaskDefinition<NoInfer<Task>>>;
  /** What the channel begins with. */
  channel?: Record<string, unknown>;
}

export type Loop<Input extends z.ZodType = z.ZodType> = LoopOptions<string, Input> & { kind: 'loop' };

export interface ModelRequest extends LlmOptions {
  prompt: string;
  signal: AbortSignal;
}

/** A function, or a LangChain chat model. */
export type Model =
  | ((request: ModelRequest) => string | Promise<string>)
  | {
      invoke(
        messages: [role: string, text: string][],
        options: { signal: AbortSignal },
      ): Promise<{ text: string; usage_metadata?: Usage }>;
    };

/** A LangChain agent, or anything invoked like one. */
export interface Subagent {
  agent: {
    invoke(
      state: { messages: { role: 'user'; content: string }[] },
      config: { configurable: { thread_id: string }; signal: AbortSignal },
    ): Promise<{ messages: { text: string; type: string }[] }>;
  };
  description?: string;
  /** A `write` by default. An agent that has the Drydock middleware is `idempotent`, since it replays. */
  effect?: Effect;
}

export function defineTool<Input extends z.ZodType, Output>(
  tool: ToolDefinition<Input, Output>,
): ToolDefinition<Input, Output> {
  return tool;
}

export function defineWorkflow<Input extends z.ZodType, Output>(
  workflow: WorkflowOptions<Input, Output>,
): Workflow<Input, Output> {
  return { ...workflow, kind: 'workflow' };
}

export function defineLoop<Task extends string, Input extends z.ZodType>(loop: LoopOptions<Task, Input>): Loop<Input> {
  return { ...(loop as LoopOptions<string, Input>), kind: 'loop' };
}
