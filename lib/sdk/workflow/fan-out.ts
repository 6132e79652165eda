/**
 * Parallel branches, each a child run with its own log. The parent records when each starts and how it ended, so a
 * replay opens only those that had not joined, once it has checked that none has changed. A child's id comes from its place, so a retry finds it.
 */

import { LIMITS } from '@/lib/domain/limits';
import type { RunEvent } from '@/lib/domain/log/events';
import type { Extra } from '@/lib/sdk/calls';
import { drydockError, isStoppedAtCase } from '@/lib/sdk/errors';
import { Recorder } from '@/lib/sdk/recorder';
import { runIdForThread } from '@/lib/sdk/threads';
import { Parked } from '@/lib/sdk/waits';
import type { Child } from './check-children';
import { checkChildren } from './check-children';
import { type Ending, readExtra } from './execute';
import { BranchesWaiting, type Flow, isHalt } from './flow';

/** With `replaced`, an operator gave this result when forking the run. */
type Joined = Ending & { replaced?: boolean };

type Entry = { kind: 'MapIterationStarted' | 'MapIterationJoined'; payload: object };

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
        size += JSON.stringify(payload).length;
        return size > LIMITS.bodyBytes / 8 || at === LIMITS.eventsPerBatch;
      });
      const batch = this.#entries.splice(0, full < 0 ? this.#entries.length : Math.max(full, 1));
      if (batch.length > 0) await this.recorder.appendAll(batch);
    });
    this.written.catch(() => {});
  }
}

/** Reads the branches that earlier attempts started and joined. They are in the order that they happened to. */
function replayBranches(
  { recorder: { tape } }: Flow,
  node: string,
  endings: (Joined | undefined)[],
): Map<number, string> {
  const started = new Map<number, string>();
  for (let event = tape.next; event; tape.pass(tape.cursor), event = tape.next) {
    if ((event.kind !== 'MapIterationStarted' && event.kind !== 'MapIterationJoined') || event.payload.node !== node)
      break;
    if (event.kind === 'MapIterationStarted') started.set(event.payload.index, event.payload.child_run);
    else endings[event.payload.index] = readExtra<Joined>(event.payload.drydock);
  }
  return started;
}

/** Each child's ending, in list order. With `stopOnError`, those after a failure may have none: they never started. */
export async function fanOut(
  flow: Flow,
  node: string,
  children: readonly Child[],
  stopOnError: boolean,
): Promise<(Ending | undefined)[]> {
  const { recorder, scope } = flow;
  const { registry, root, program, role } = scope.origin;
  const seq = recorder.tape.cursor;
  const items = children.map(({ name }) => name);
  await recorder.event(
    'MapFannedOut',
    () => ({ node, items, drydock: flow.stamp }),
    (recorded) => recorded.node === node && recorded.items.text === JSON.stringify(items),
  );

  const endings = children.map((): Joined | undefined => undefined);
  const started = replayBranches(flow, node, endings);
  const runIdOf = (index: number): string => runIdForThread(`${recorder.id}/${seq}/${index}`);
  // A fork starts again each branch that it inherited unfinished, so only the logs that are built on are checked.
  const builtOn = children.flatMap((child, index) => {
    const [runId, joined] = [started.get(index), endings[index]];
    return runId && (joined ? !joined.replaced : runId === runIdOf(index)) ? { child, index, runId } : [];
  });
  await checkChildren(flow, seq, builtOn);
  flow.stopIfReplayed();
  scope.steps += endings.reduce((sum, ending) => sum + (ending?.steps ?? 0), 0);
  const journal = new Journal(recorder);
  const halts: unknown[] = [];
  // A branch that waits for a timer or an answer holds nothing up. After any other stop, no further branch begins.
  const blocks = (halt: unknown): boolean =>
    !(halt instanceof Parked || (halt instanceof BranchesWaiting && !halt.parked) || isWait(halt));
  const closed = (): boolean =>
    scope.signal.aborted || halts.some(blocks) || (stopOnError && endings.some((ending) => ending?.error));

  async function runChild(child: Child, index: number): Promise<void> {
    if (!started.has(index) && closed()) return;
    const id = runIdOf(index);
    if (started.get(index) !== id)
      journal.add({ kind: 'MapIterationStarted', payload: { node, index, child_run: id, drydock: flow.stamp } });
    const drydock: Extra = {
      kind: child.kind,
      name: child.name,
      program,
      role,
      parent: { run_id: recorder.id, seq, index, root },
    };
    try {
      // The parent names a child before the child exists, so no write can be made in a run that nothing points to.
      await journal.written;
      const opened = await Recorder.open(registry.client, id, {
        head: { agent_def_hash: program, input: child.input, drydock },
        named: false,
        unlessWaiting: true,
      });
      endings[index] = await child.run(opened, scope);
      journal.add({
        kind: 'MapIterationJoined',
        payload: { node, index, drydock: { ...endings[index], ...flow.stamp } },
      });
    } catch (error) {
      if (!isHalt(error)) throw error;
      halts.push(error);
    }
  }

  const unfinished = children.flatMap((child, index) => (endings[index] ? [] : { child, index }));
  if (!flow.live && unfinished.some(({ index }) => started.has(index) || !closed()))
    throw recorder.mismatch(recorder.tape.next as RunEvent, `more branches of ${node}`);
  // A branch that waits for its own branches holds no permit, so nesting cannot deadlock.
  if (flow.place.holdsPermit) scope.permits.give();
  const results = await Promise.allSettled(
    unfinished.map(({ child, index }) => scope.permits.during(() => runChild(child, index))),
  );
  if (flow.place.holdsPermit) await scope.permits.take();
  await journal.written;
  for (const result of results) if (result.status === 'rejected') throw result.reason;

  flow.steps += endings.reduce((sum, ending) => sum + (ending?.steps ?? 0), 0);
  if (halts.length > 0)
    throw new BranchesWaiting(halts.some(blocks), halts.find(blocks) ?? halts[0], halts.every(willWake));
  if (flow.live) scope.signal.throwIfAborted();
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
