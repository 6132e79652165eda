/** A body's `Context`, and the running of a workflow's or a loop's body in a run, at any depth. */
import { AsyncLocalStorage } from 'node:async_hooks';
import type { z } from 'zod';
import type { Recorder } from '@/lib/sdk/recorder';
import { runAuthored } from './authored';
import { Channel } from './channel';
import type { Child } from './check-children';
import type { Context, LlmOptions, Loop, StepOptions, ToolDefinition, Workflow } from './definitions';
import { type Ending, elapsedIn, execute } from './execute';
import { checked, checkedInput, errorFrom, keptInput, stepError } from './failures';
import { fanOut } from './fan-out';
import { Flow } from './flow';
import { below, TOP } from './lane';
import { runLoop } from './loop';
import { passPatch, patched } from './patches';
import { stepMethod } from './promise-race';
import { race } from './race';
import { type Limited, type Origin, Scope } from './scope';
import { callModel, callNamedTool, callTool, subagentTool } from './steps';
import { ask, sleepFor } from './waiting';

type ParallelBody = (context: Context) => unknown;

function childrenOf(flow: Flow, node: string, branches: readonly ParallelBody[]): Child[] {
  const { phase, position } = flow.place;
  return branches.map((branch, index) => ({
    name: `${flow.scope.limits.name}: ${phase} ${index + 1}`,
    kind: 'branch',
    input: null,
    run(recorder: Recorder, scope: Scope): Promise<Ending> {
      const child = new Flow(recorder, scope, flow.channel.copy(), {
        prefix: `${node}:b${index}/`,
        phase,
        holdsPermit: true,
        position: below(position, `${node}:b${index}`),
      });
      return execute(child, async () => ({ output: await insideBranch.run(child, branch, contextOf(child)) }));
    },
  }));
}

function first(flow: Flow, branches: readonly ParallelBody[]): Promise<unknown> {
  if (branches.length === 0 || branches.some((branch) => typeof branch !== 'function'))
    throw stepError('A race takes one or more functions, such as (branch) => branch.sleep(1000).');
  const node = flow.nextId();
  const children = childrenOf(flow, node, branches);
  return flow.inTurn(async () => {
    if (flow.live) flow.scope.admitBranches(children.length);
    const { error, output, operations = [] } = await race(flow, node, children);
    if (error) throw errorFrom(error);
    for (const operation of operations) flow.channel.apply(operation);
    return output;
  });
}

function parallel(flow: Flow, branches: readonly ParallelBody[], returnExceptions: boolean): Promise<unknown[]> {
  const node = flow.nextId();
  const children = childrenOf(flow, node, branches);
  return flow.inTurn(async () => {
    if (flow.live && children.length > 0) flow.scope.admitBranches(children.length);
    const endings = children.length > 0 ? await fanOut(flow, node, children, !returnExceptions) : [];
    const failed = endings.find((ending) => ending?.error)?.error;
    if (failed && !returnExceptions) throw errorFrom(failed);
    for (const operation of endings.flatMap((ending) => ending?.operations ?? [])) flow.channel.apply(operation);
    return endings.map((ending) => (ending?.error ? errorFrom(ending.error) : ending?.output));
  });
}

function nested(flow: Flow, workflow: Workflow | Loop, given: unknown): Promise<unknown> {
  return flow.step(async (node) => {
    const { origin } = flow.scope;
    const { maxDepth = 2 } = origin.registry.options;
    if (origin.depth >= maxDepth)
      throw stepError(`${workflow.name} would be nested deeper than maxDepth, which is ${maxDepth}.`);
    checkedInput(workflow, given);
    const input = keptInput(workflow, given);
    // It has a step budget of its own, so its steps are not added to this one's.
    const run = async (recorder: Recorder, scope: Scope): Promise<Ending> => ({
      ...(await runDefinition(recorder, workflow, input, {
        ...scope.origin,
        depth: origin.depth + 1,
        signal: scope.signal,
        timeout: scope.timeout,
        position: below(flow.place.position, node),
      })),
      steps: undefined,
    });
    const [ending] = await fanOut(flow, node, [{ name: workflow.name, kind: workflow.kind, input, run }], true);
    if (ending?.error) throw errorFrom(ending.error);
    return ending?.output;
  });
}

/** The flow whose branch is running. A step on another one's context would wait for that very branch, for ever. */
const insideBranch = new AsyncLocalStorage<Flow>();

export function contextOf(own: Flow): Context {
  const flow = (): Flow => {
    const inner = insideBranch.getStore();
    if (inner && inner !== own && inner.scope.runId === own.scope.runId)
      throw stepError('A branch must use the context that it is given, and not its parent’s.');
    return own;
  };
  const inTurn = <Args extends unknown[]>(
    work: (flow: Flow, ...args: Args) => Promise<unknown>,
  ): ((...args: Args) => Promise<unknown>) => stepMethod((...args: Args) => flow().inTurn(() => work(own, ...args)));
  const context = {
    run: own.recorder.id,
    signal: own.scope.signal,
    get channel() {
      return flow().channel;
    },
    tool: stepMethod((tool: ToolDefinition | string, input: unknown, options?: StepOptions) =>
      callNamedTool(flow(), tool, input, options),
    ),
    llm: stepMethod((prompt: string, options?: LlmOptions) => callModel(flow(), prompt, options)),
    subagent: stepMethod((type: string, prompt: string, options?: StepOptions) =>
      callTool(flow(), subagentTool(own.scope.origin.registry, type), { subagent_type: type, prompt }, options),
    ),
    workflow: stepMethod((workflow: Workflow, input: unknown) => nested(flow(), workflow, input)),
    parallel: stepMethod((branches: ParallelBody[], options?: { returnExceptions?: boolean }) =>
      parallel(flow(), branches, options?.returnExceptions ?? false),
    ),
    race: stepMethod((branches: ParallelBody[]) => first(flow(), branches)),
    patched: inTurn(patched),
    deprecatePatch: inTurn(async (turn, name: string) => void passPatch(turn, name)),
    phase(name: string) {
      flow().place.phase = name;
      void own
        .inTurn(() => {
          own.progress('phase', name);
          return own.enter(name, { kind: 'phase' });
        })
        .catch(() => {});
    },
    log: (text: string) => flow().progress('log', text),
    sleep: inTurn(sleepFor),
    ask: inTurn((turn, reason: string, schema: z.ZodType, options?: { timeoutMs?: number }) =>
      ask(turn, reason, schema, options?.timeoutMs),
    ),
    now: inTurn(({ recorder }) => recorder.now()),
    random: inTurn(({ recorder }) => recorder.random()),
  };
  return context as Context;
}

/** Runs `body` as the whole of a run, under limits of its own. */
export async function runScoped(
  recorder: Recorder,
  limits: Limited,
  origin: Origin,
  body: (flow: Flow, context: Context) => Promise<Ending>,
): Promise<Ending> {
  const scope = new Scope(recorder.id, origin, limits, limits.timeoutMs === undefined ? 0 : elapsedIn(recorder));
  const flow = new Flow(recorder, scope, new Channel(), {
    prefix: '',
    phase: 'default',
    holdsPermit: false,
    position: origin.position ?? TOP,
  });
  return execute(flow, () => body(flow, contextOf(flow))).finally(() => scope.stopClock());
}

async function runBody(flow: Flow, context: Context, definition: Workflow | Loop, input: unknown): Promise<Ending> {
  if (definition.kind === 'workflow' && definition.mode === 'llm_authored')
    return { output: await runAuthored(flow, context, definition, input) };
  flow.scope.startClock();
  if (definition.kind === 'loop') return runLoop(flow, context, definition, input);
  return { output: await definition.run(context, input) };
}

export function runDefinition(
  recorder: Recorder,
  definition: Workflow | Loop,
  given: unknown,
  origin: Origin,
): Promise<Ending> {
  const { name, kind } = definition;
  // A loop's budget counts its tasks, and a script has a limit of its own.
  const counted = kind === 'workflow' && definition.mode !== 'llm_authored';
  const limits = counted ? definition : { ...definition, maxSteps: Number.POSITIVE_INFINITY };
  return runScoped(recorder, limits, origin, async (flow, context) => {
    const ending = await runBody(flow, context, definition, checkedInput(definition, given ?? undefined));
    const invalid = `The output of ${name} is not valid`;
    return { ...ending, output: checked(definition.output, ending.output, 'WorkflowOutputError', invalid) };
  });
}
