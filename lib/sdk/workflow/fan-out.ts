/**
 * Parallel branches, each a child run with its own log. The parent records when each starts and how it ended, so a
 * replay opens only those that had not joined, once it has checked that none has changed. A child's id comes from its place, so a retry finds it.
 */

import { LIMITS } from '@/lib/domain/limits';
import { printJson } from '@/lib/json/print';
import { member } from '@/lib/json/value';
import { drydockError, isStoppedAtCase } from '@/lib/sdk/errors';
import { Recorder } from '@/lib/sdk/recorder';
import { runIdForThread } from '@/lib/sdk/run-names';
import { Parked } from '@/lib/sdk/waits';
import type { Child } from './check-children';
import { checkChildren } from './check-children';
import type { Ending } from './execute';
import { BranchesWaiting, type Flow, isHalt } from './flow';
import { packed, unpacked } from './recorded';
import type { Scope } from './scope';

/** With `replaced`, an operator gave this result when forking the run. */
type Joined = Ending & { replaced?: boolean };

type Entry = { kind: 'MapIterationStarted' | 'MapIterationJoined' | 'BranchTaken'; payload: object };

/** Events from many branches, appended in order and as few commits as they allow. */
class Journal {
  readonly #entries: Entry[] = [];
  written: Promise<unknown> = Promise.resolve();

  constructor(private readonly recorder: Recorder) {}

  add(entry: Entry): void {
    this.#entries.push(entry);
    this.written = this.written.then(async () => {
      let size = 0;
      const full = this.#entries.findIndex(({ payload }, at) => {
        size += printJson(payload).length;
        return size > LIMITS.bodyBytes / 8 || at === LIMITS.eventsPerBatch;
      });
      const batch = this.#entries.splice(0, full < 0 ? this.#entries.length : Math.max(full, 1));
      if (batch.length > 0) await this.recorder.appendAll(batch);
    });
    this.written.catch(() => {});
  }
}

const stepsIn = (endings: readonly (Ending | undefined)[]): number =>
  endings.reduce((sum, ending) => sum + (ending?.steps ?? 0), 0);

/** The children of one fan-out or race, and the parent's record of them. */
export class Branches {
  readonly endings: (Joined | undefined)[];
  /** The run that each was started as. */
  readonly started = new Map<number, string>();
  /** Of a race, once it is decided. */
  winner: number | undefined;
  readonly #journal: Journal;
  readonly #seq: number;

  private constructor(
    private readonly flow: Flow,
    private readonly node: string,
    private readonly children: readonly Child[],
  ) {
    this.endings = children.map(() => undefined);
    this.#journal = new Journal(flow.recorder);
    this.#seq = flow.recorder.tape.cursor;
  }

  /** Records the fan-out, or replays what the log holds of it and checks that its children have not changed. */
  static async open(flow: Flow, node: string, children: readonly Child[], race?: true): Promise<Branches> {
    const branches = new Branches(flow, node, children);
    const items = children.map(({ name }) => name);
    await flow.recorder.event(
      'MapFannedOut',
      () => ({ node, items, drydock: { race, ...flow.stamp } }),
      (recorded) =>
        recorded.node === node &&
        recorded.items.text === JSON.stringify(items) &&
        !member(recorded.drydock, 'race') === !race,
    );
    branches.#replay();
    // A fork starts again each branch that it inherited unfinished, so only the logs that are built on are checked.
    const builtOn = children.flatMap((child, index) => {
      const [runId, joined] = [branches.started.get(index), branches.endings[index]];
      return runId && (joined ? !joined.replaced : runId === branches.runIdOf(index)) ? { child, index, runId } : [];
    });
    await checkChildren(flow, branches.#seq, builtOn);
    flow.stopIfReplayed();
    flow.scope.addSteps(stepsIn(branches.endings));
    return branches;
  }

  /** Reads what earlier attempts recorded of the branches, which is in the order that it happened to. */
  #replay(): void {
    const { tape } = this.flow.recorder;
    for (let event = tape.next; event; tape.pass(tape.cursor), event = tape.next) {
      if (!('node' in event.payload) || event.payload.node !== this.node) return;
      if (event.kind === 'MapIterationStarted') this.started.set(event.payload.index, event.payload.child_run);
      else if (event.kind === 'MapIterationJoined') this.endings[event.payload.index] = unpacked(event.payload.drydock);
      else if (event.kind === 'BranchTaken') this.winner = unpacked<{ index: number }>(event.payload.drydock).index;
      else return;
    }
  }

  runIdOf(index: number): string {
    return runIdForThread(`${this.flow.recorder.id}/${this.#seq}/${index}`);
  }

  /** Settles once all that has been recorded so far is on the server's disk. */
  get written(): Promise<unknown> {
    return this.#journal.written;
  }

  /** There is work to do, so the log must end here. */
  requireLive(): void {
    const { recorder } = this.flow;
    if (recorder.tape.next) throw recorder.mismatch(recorder.tape.next, `more branches of ${this.node}`);
  }

  start(index: number): void {
    const [{ node, flow }, id] = [this, this.runIdOf(index)];
    if (this.started.get(index) === id) return;
    this.started.set(index, id);
    this.#journal.add({ kind: 'MapIterationStarted', payload: { node, index, child_run: id, drydock: flow.stamp } });
  }

  /** Takes a child to its end, or throws what it has stopped for. */
  async run(index: number, scope: Scope): Promise<Ending> {
    const { registry, root, program, role } = scope.origin;
    const { kind, name, ...child } = this.children[index] as Child;
    const { input, kinds } = packed({ input: child.input });
    const parent = { run_id: this.flow.recorder.id, seq: this.#seq, index, root };
    this.start(index);
    // The parent names a child before the child exists, so no write can be made in a run that nothing points to.
    await this.written;
    const opened = await Recorder.open(registry.client, this.runIdOf(index), {
      head: { agent_def_hash: program, input, drydock: { kind, name, program, role, parent, kinds } },
      named: false,
      unlessWaiting: true,
    });
    return child.run(opened, scope);
  }

  join(index: number, ending: Ending): void {
    const { node, flow } = this;
    this.endings[index] = ending;
    this.#journal.add({
      kind: 'MapIterationJoined',
      payload: { node, index, drydock: { ...packed(ending), ...flow.stamp } },
    });
  }

  decide(index: number): void {
    this.winner = index;
    this.#journal.add({
      kind: 'BranchTaken',
      payload: { node: this.node, case: `branch ${index + 1}`, drydock: { index } },
    });
  }

  /** Once no child is running. Throws if any has stopped short, for these `halts`, or a limit has been reached. */
  close(halts: readonly unknown[]): void {
    const { flow } = this;
    flow.steps += stepsIn(this.endings);
    if (halts.length > 0)
      throw new BranchesWaiting(halts.some(blocks), halts.find(blocks) ?? halts[0], halts.every(willWake));
    if (flow.live) flow.scope.signal.throwIfAborted();
  }
}

/** A branch that waits for a timer or an answer holds nothing up. After any other stop, no further branch begins. */
export function blocks(halt: unknown): boolean {
  return !(halt instanceof Parked || (halt instanceof BranchesWaiting && !halt.parked) || isWait(halt));
}

/** Each child's ending, in list order. With `stopOnError`, those after a failure may have none: they never started. */
export async function fanOut(
  flow: Flow,
  node: string,
  children: readonly Child[],
  stopOnError: boolean,
): Promise<(Ending | undefined)[]> {
  const { scope } = flow;
  const branches = await Branches.open(flow, node, children);
  const { started, endings } = branches;
  const halts: unknown[] = [];
  const closed = (): boolean =>
    scope.signal.aborted || halts.some(blocks) || (stopOnError && endings.some((ending) => ending?.error));

  async function runChild(index: number): Promise<void> {
    if (!started.has(index) && closed()) return;
    try {
      branches.join(index, await branches.run(index, scope));
    } catch (error) {
      if (!isHalt(error)) throw error;
      halts.push(error);
    }
  }

  const unfinished = [...children.keys()].filter((index) => !endings[index]);
  if (unfinished.some((index) => started.has(index) || !closed())) branches.requireLive();
  // A branch that waits for its own branches holds no permit, so nesting cannot deadlock.
  if (flow.place.holdsPermit) scope.permits.give();
  const results = await Promise.allSettled(unfinished.map((index) => scope.permits.during(() => runChild(index))));
  if (flow.place.holdsPermit) await scope.permits.take();
  await branches.written;
  for (const result of results) if (result.status === 'rejected') throw result.reason;
  branches.close(halts);
  return endings;
}

/**
 * Whether the branch's own run shows why it stopped. After a lost server or lease it may instead have ended, or never
 * have begun, and then nothing would tell a worker that its parent can go on.
 */
function willWake(halt: unknown): boolean {
  const error = drydockError(halt);
  if (!error || error.facts.mismatch) return true;
  return isStoppedAtCase(error);
}

/** The server would not open a branch, because it is asleep or waits for an answer. */
export function isWait(halt: unknown): boolean {
  return ['suspended', 'sleep_or_signal'].includes(drydockError(halt)?.facts.cause ?? '');
}
