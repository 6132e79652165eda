/** An application's workflows and loops: starting them, and continuing them from their logs. */
import { randomUUID } from 'node:crypto';
import type { z } from 'zod';
import { toJson } from '@/lib/json/print';
import { member, stringOf } from '@/lib/json/value';
import { DrydockError, drydockError, isStoppedAtCase } from '@/lib/sdk/errors';
import { Recorder, type RecorderOptions } from '@/lib/sdk/recorder';
import { runIdForThread } from '@/lib/sdk/run-names';
import { Parked } from '@/lib/sdk/waits';
import { runEval } from './authored';
import { runDefinition, runScoped } from './context';
import type { Loop, Workflow } from './definitions';
import type { Ending } from './execute';
import { checkedInput, errorFrom, failure, keptInput } from './failures';
import { isWait } from './fan-out';
import { BranchesWaiting } from './flow';
import type { LoopState } from './loop';
import { Permits } from './permits';
import { packed, unpacked } from './recorded';
import { type AppOptions, denial, Registry } from './registry';

export type Outcome<Output = unknown> = { run: string } & (
  | { status: 'completed'; output: Output /** Of a loop. */; state?: LoopState }
  | { status: 'failed'; error: Error }
  /** `waiting` is for a timer, an answer or another try, and `parked` for a write that a person must decide about. A worker goes on from either. */
  | { status: 'waiting' | 'parked'; reason: string }
);

export interface RunOptions {
  /** Running with the same id again continues that run, with its first input, and never starts a second. */
  id?: string;
  role?: string;
}

/** The program of scripts from an agent's `eval` tool. */
export const SCRIPT = 'script:eval';

/** The outcome that a halt stands for. Anything else, such as changed code or a lost server, is thrown. */
function halted(run: string, halt: unknown): Outcome<never> {
  if (halt instanceof BranchesWaiting) return halted(run, halt.cause);
  if (halt instanceof Parked) {
    const { kind, payload } = halt.at;
    return {
      run,
      status: 'waiting',
      reason: kind === 'SleepStarted' ? `It sleeps until ${payload.wake_at}.` : 'It waits for a person’s answer.',
    };
  }
  const refusal = drydockError(halt);
  if (!isStoppedAtCase(refusal)) throw halt;
  const willBeResent = refusal.facts.cause === 'open_call';
  return { run, status: isWait(refusal) || willBeResent ? 'waiting' : 'parked', reason: refusal.message };
}

export class App {
  readonly registry: Registry;
  readonly #slots: Permits;

  constructor(options: AppOptions) {
    this.registry = new Registry(options);
    this.#slots = new Permits(options.maxConcurrentRuns ?? 16);
  }

  async #body(recorder: Recorder, program: string, input: unknown, role: string | undefined): Promise<Ending> {
    const { registry } = this;
    const origin = { registry, root: recorder.id, program, role, depth: 1 };
    const name = program.slice(program.indexOf(':') + 1);
    const definition = registry.workflows.get(name);
    if (program !== SCRIPT && `${definition?.kind}:${name}` !== program) {
      await recorder.release();
      const message = `Run ${recorder.id} is of ${program || 'no workflow'}, which this app does not have.`;
      throw new DrydockError('bad_definition', message);
    }
    const axis = program === SCRIPT ? 'tools' : 'workflows';
    // A run that has begun was granted its steps. Taking the role away must not strand it between two writes.
    if (!recorder.tape.next && !registry.allows(role, axis, name)) {
      return runScoped(recorder, { name }, origin, () =>
        Promise.reject(failure('WorkflowDenied', denial(role, axis, name))),
      );
    }
    if (definition && program !== SCRIPT) return runDefinition(recorder, definition, input, origin);
    const limits = { name, maxSteps: Number.POSITIVE_INFINITY };
    return runScoped(recorder, limits, { ...origin, depth: 0 }, async (flow, context) => ({
      output: await runEval(flow, context, (input as { code: string }).code),
    }));
  }

  /** With no `name`, the run is a new one with an id of its own. */
  #drive(name: string | undefined, head?: RecorderOptions['head']): Promise<Outcome> {
    return this.#slots.during(async () => {
      const named = name !== undefined;
      let run = named ? runIdForThread(name) : randomUUID();
      try {
        const recorder = await Recorder.open(this.registry.client, run, { head, named, unlessWaiting: true });
        run = recorder.id;
        const recorded = recorder.tape.at(0);
        const started = recorded?.kind === 'RunStarted' ? recorded.payload : head;
        const extra = toJson(started?.drydock);
        const { input } = unpacked<{ input: unknown }>(extra, { input: toJson(started?.input) });
        const program = stringOf(member(extra, 'program')) ?? '';
        if (member(extra, 'parent') || (head && program !== head.agent_def_hash)) {
          await recorder.release();
          throw new DrydockError('run_exists', `Run ${run} is a branch, or a run of something else.`);
        }
        const { error, output, state } = await this.#body(recorder, program, input, stringOf(member(extra, 'role')));
        return error
          ? { run, status: 'failed', error: errorFrom(error) }
          : { run, status: 'completed', output, ...(state !== undefined && { state: state as LoopState }) };
      } catch (halt) {
        return halted(run, halt);
      }
    });
  }

  #start(program: string, given: unknown, { id, role }: RunOptions): Promise<Outcome> {
    const [kind, name] = program.split(':');
    const { input, kinds } = packed({ input: given ?? null });
    const drydock = { kind, name, program, role: this.registry.roleOf(role), kinds };
    return this.#drive(id, { agent_def_hash: program, input, drydock });
  }

  /** Runs until it ends or must wait. Input that is not valid is thrown, and records nothing. */
  async run<Input extends z.ZodType, Output>(
    workflow: Workflow<Input, Output> | Loop<Input>,
    input?: z.input<Input>,
    options: RunOptions = {},
  ): Promise<Outcome<Output>> {
    const { kind, name } = workflow;
    if (this.registry.workflows.get(name) !== workflow)
      throw new DrydockError('bad_definition', `${name} is not among this app's workflows.`);
    checkedInput(workflow, keptInput(workflow, input) ?? undefined);
    return this.#start(`${kind}:${name}`, input, options) as Promise<Outcome<Output>>;
  }

  /** Runs a script that composes this app's workflows and reads. */
  runScript(code: string, options: RunOptions = {}): Promise<Outcome> {
    return this.#start(SCRIPT, { code }, options);
  }

  /** Continues a run from its log, as a worker does. */
  resume(run: string): Promise<Outcome> {
    return this.#drive(run);
  }
}

export function createApp(options: AppOptions): App {
  return new App(options);
}
