/**
 * A graph of tasks with cycles, run from one first-in-first-out queue. A task's result, its channel operations and its
 * choice of what comes next are one event, and the queue, counts and channel are rebuilt from those events alone.
 */
import { hashJson } from '@/lib/json/hash';
import { asRecorded, encode } from '@/lib/sdk/values';
import { Channel, type Operation } from './channel';
import type { Context, Loop, TaskContext, TaskDefinition } from './definitions';
import type { Ending } from './execute';
import { errorFrom, type Failure, failure, failureFrom, stepError } from './failures';
import { type Flow, isHalt } from './flow';
import { inPass } from './lane';
import { packed, unpacked } from './recorded';

const DEFAULT_CYCLES = 10;
const DEFAULT_STEPS = 10_000;

interface Queued {
  task: string;
  data?: unknown;
  /** A retry keeps the cycle that failed. */
  retry?: { cycle: number; tries: number };
}

/** All that one execution of a task did. */
interface Pass {
  output?: unknown;
  error?: Failure;
  operations?: readonly Operation[];
  /** The channel keys that it read. */
  reads?: string[];
  /** Queued instead of the task's successors. */
  jumps?: Queued[];
  terminated?: string;
  canceled?: string;
}

export interface LoopState {
  steps: number;
  cycles: Record<string, number>;
  channel: Record<string, unknown>;
  /** The message given to `terminate`. */
  terminated?: string;
}

function cycleLimit(task: string, maxCycles: number): Error {
  return failure('CycleLimitExceeded', `Task ${task} has used all ${maxCycles} cycles of its maxCycles.`);
}

/** The recorded end of the task just entered, after which the tape then stands. */
function recordedPass({ recorder: { tape } }: Flow): Pass | undefined {
  for (let seq = tape.cursor; seq < tape.openedAt; seq++) {
    const event = tape.at(seq);
    if (event?.kind !== 'NodeExited') continue;
    tape.pass(seq);
    return unpacked<Pass>(event.payload.drydock);
  }
  return undefined;
}

async function runTask(flow: Flow, context: Context, loop: Loop, { task, data }: Queued, cycle: number): Promise<Pass> {
  const definition = loop.tasks[task] as TaskDefinition;
  const { maxCycles = DEFAULT_CYCLES } = definition;
  const pass: Pass = {};
  const jump = (next: Queued): void => {
    pass.jumps = [...(pass.jumps ?? []), next];
  };
  const controls: Omit<TaskContext, keyof Context> = {
    cycle,
    maxCycles,
    canIterate: () => cycle < maxCycles,
    nextIteration(next) {
      if (cycle >= maxCycles) throw cycleLimit(task, maxCycles);
      jump({ task, data: next });
    },
    goto(target, next) {
      if (!Object.hasOwn(loop.tasks, target)) throw stepError(`Loop ${loop.name} has no task named "${target}".`);
      jump({ task: target, data: next });
    },
    terminate(message = '') {
      pass.terminated = message;
    },
    cancel(message = '') {
      pass.canceled = message;
    },
  };
  try {
    const output = await definition.run(Object.assign(Object.create(context), controls), data);
    await flow.settle();
    const { operations, reads } = flow.channel;
    return asRecorded({ ...pass, output, operations, reads: reads.size > 0 ? [...reads] : undefined });
  } catch (error) {
    await flow.settle();
    if (isHalt(error) || flow.scope.signal.aborted) throw error;
    return { error: failureFrom(error) };
  }
}

export async function runLoop(flow: Flow, context: Context, loop: Loop, input: unknown): Promise<Ending> {
  const { name, tasks, maxSteps = DEFAULT_STEPS } = loop;
  const channel = new Channel(new Map(Object.entries(asRecorded(loop.channel ?? {}))));
  const queue: Queued[] = [{ task: loop.start, data: input }];
  const cycles = new Map<string, number>();
  const { position } = flow.place;
  let steps = 0;
  let last: Pass = {};

  for (let next = queue.shift(); next && last.terminated === undefined; next = queue.shift()) {
    const { task, data, retry } = next;
    const definition = tasks[task];
    if (!definition) throw stepError(`Loop ${name} has no task named "${task}".`);
    if (steps >= maxSteps)
      throw failure(
        'WorkflowBudgetExceeded',
        `${name} has used all ${maxSteps} steps of its maxSteps, with work still queued.`,
      );
    const cycle = retry?.cycle ?? (cycles.get(task) ?? 0) + 1;
    if (cycle > (definition.maxCycles ?? Number.POSITIVE_INFINITY)) throw cycleLimit(task, cycle - 1);
    if (!retry) cycles.set(task, cycle);
    if (flow.live) flow.scope.signal.throwIfAborted();

    // Recorded operations are applied to the channel that the code begins with, so that must not change either.
    const channel_digest = steps === 0 && !retry ? hashJson(encode(channel.toJSON()).json) : undefined;
    const entering = {
      kind: 'task',
      cycle,
      max_cycles: definition.maxCycles,
      retry: retry?.tries,
      input: data,
      channel_digest,
    };
    await flow.inTurn(() => flow.enter(task, entering));
    flow.restartIds(`${task}@${cycle}`);
    flow.place.position = inPass(position, `${task}@${cycle}`, retry?.tries ?? 0);
    flow.channel = channel.copy();
    let pass = recordedPass(flow);
    if (!pass) {
      const done = await runTask(flow, context, loop, next, cycle);
      await flow.inTurn(() =>
        flow.recorder.event('NodeExited', () => ({ node: task, drydock: { ...packed(done), ...flow.stamp } })),
      );
      pass = done;
    }

    if (pass.error) {
      const tries = (retry?.tries ?? 0) + 1;
      if (tries > (definition.retries ?? 0)) throw errorFrom(pass.error);
      queue.push({ task, data, retry: { cycle, tries } });
      continue;
    }
    if (pass.canceled !== undefined)
      throw failure('WorkflowCanceled', pass.canceled || `Task ${task} canceled the loop.`);
    for (const operation of pass.operations ?? []) channel.apply(operation);
    channel.set(`${task}.__result__`, pass.output ?? null);
    steps++;
    last = pass;
    queue.push(...(pass.jumps ?? (definition.next ?? []).map((successor) => ({ task: successor }))));
  }
  const state: LoopState = {
    steps,
    cycles: Object.fromEntries(cycles),
    channel: channel.toJSON(),
    terminated: last.terminated,
  };
  return { output: last.output, state };
}
