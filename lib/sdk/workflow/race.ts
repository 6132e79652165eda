/**
 * Branches of which only one counts: the first to end, or to reach a write. That choice is in the parent's log before the
 * write begins, so a branch that loses has changed nothing, and a race never reports one outcome while another has paid.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { parseEnvelope } from '@/lib/domain/log/envelope';
import { answerByOf } from '@/lib/domain/log/events';
import { unlessAborted } from '@/lib/sdk/abort';
import type { Client } from '@/lib/sdk/client';
import { DrydockError, hasCode } from '@/lib/sdk/errors';
import { readLog } from '@/lib/sdk/read-only-log';
import { Recorder } from '@/lib/sdk/recorder';
import type { Child } from './check-children';
import { type Ending, endingOf } from './execute';
import { errorFrom, type Failure } from './failures';
import { Branches, blocks } from './fan-out';
import { type Flow, isHalt } from './flow';
import { LONGEST_TIMER_MS, RacerScope } from './scope';

const LOST: Failure = { name: 'WorkflowCanceled', message: 'Another branch won the race.' };
/** How often a branch that waits is looked at, while another is running. */
const POLL_MS = 500;

/** Closes the call that a run's log ends at, if it does. */
async function closeOpenCall(run: Recorder): Promise<void> {
  const { end, length } = run.tape;
  const giveUp = async (): Promise<{ failure: string }> => ({ failure: LOST.message });
  run.tape.cursor = length - 1;
  if (end?.kind === 'ModelCallRequested') await run.model({ hash: end.payload.request_hash }, giveUp);
  if (end?.kind !== 'ToolCallRequested') return;
  const { tool: name, input, effect, seq } = end.payload;
  // Only if the operator has declared a write what the code calls a read.
  if (effect !== 'read')
    throw new DrydockError('open_intent', `The write at seq ${seq} has no recorded outcome.`, { run: run.id, seq });
  await run.tool({ name, input, declaration: { effect } }, giveUp);
}

/** Ends a run that has lost, and those below it, so that no timer or question of theirs is left. */
async function endLoser(client: Client, id: string): Promise<void> {
  const run = await Recorder.open(client, id, { named: false }).catch((error) => {
    if (!hasCode(error, 'unknown_run')) throw error;
  });
  if (!run) return;
  try {
    const unjoined = new Map<number, string>();
    for (let seq = 1; seq < run.tape.openedAt; seq++) {
      const event = run.tape.at(seq);
      if (event?.kind === 'MapIterationStarted') unjoined.set(event.payload.index, event.payload.child_run);
      if (event?.kind === 'MapIterationJoined') unjoined.delete(event.payload.index);
    }
    for (const child of unjoined.values()) await endLoser(client, child);
    if (endingOf(run.tape.end)) return;
    await closeOpenCall(run);
    await run.append('RunFailed', { error: LOST.message, drydock: { name: LOST.name } });
  } finally {
    await run.release();
  }
}

/** Since when a branch could have gone on. If it still cannot, it is `now`. */
async function readySince(client: Client, id: string, now: number): Promise<number> {
  const last = (await readLog(client, id)).at(-1);
  if (last === undefined) return now;
  const { event, recorded_at } = parseEnvelope(last);
  if (event.kind === 'Suspended') return Math.min(answerByOf(event.payload) ?? now, now);
  return Math.min(Date.parse(event.kind === 'SleepStarted' ? event.payload.wake_at : recorded_at), now);
}

class Race {
  /** Stops a branch, because it has lost or because the race cannot go on. */
  readonly #stops: AbortController[];
  /** What each branch that has not ended last stopped for. */
  readonly halts = new Map<number, unknown>();
  readonly #allWaiting = new AbortController();

  constructor(
    private readonly flow: Flow,
    private readonly branches: Branches,
  ) {
    this.#stops = branches.endings.map(() => new AbortController());
    if (branches.winner !== undefined) this.#stopAllBut(branches.winner);
  }

  #stopAllBut(index: number): void {
    for (const [other, stop] of this.#stops.entries()) if (other !== index) stop.abort(errorFrom(LOST));
  }

  /** Throws if the branch has been stopped. */
  #win(index: number, lost: AbortSignal): void {
    lost.throwIfAborted();
    if (this.branches.winner !== undefined) return;
    this.branches.decide(index);
    this.#stopAllBut(index);
  }

  /** Takes a branch as far as it can go now. */
  async #advance(index: number, lost: AbortSignal): Promise<void> {
    const { branches, halts } = this;
    const claim = async (): Promise<void> => {
      this.#win(index, lost);
      await this.flow.scope.origin.racer?.claim();
      await branches.written;
    };
    const scope = new RacerScope(this.flow.scope, { lost, claim });
    halts.delete(index);
    try {
      const ending = await scope.permits.during(() => branches.run(index, scope));
      this.#win(index, lost);
      branches.join(index, ending);
    } catch (error) {
      if (lost.aborted) return;
      // No other branch may win only because this one could not be run.
      if (blocks(error)) this.#stopAllBut(index);
      halts.set(index, error);
      if (halts.size === this.#stops.length) this.#allWaiting.abort();
    }
  }

  /** The branch begins after the others' `headStart`. `onPause` is called when the branch first stops. */
  async enter(index: number, headStart: Promise<unknown>, onPause: () => void): Promise<void> {
    const { branches, flow } = this;
    const own = (this.#stops[index] as AbortController).signal;
    const lost = AbortSignal.any([own, flow.scope.origin.racer?.lost ?? []].flat());
    const signal = AbortSignal.any([lost, this.#allWaiting.signal]);
    await unlessAborted(headStart, lost).catch(() => {});
    while (!signal.aborted && !branches.endings[index]) {
      await this.#advance(index, lost);
      onPause();
      if (branches.winner === index || (this.halts.has(index) && blocks(this.halts.get(index)))) break;
      await sleep(POLL_MS, undefined, { signal }).catch(() => {});
    }
    onPause();
    if (!own.aborted || branches.endings[index]) return;
    this.halts.delete(index);
    if (branches.winner === undefined || branches.winner === index) return;
    try {
      await branches.written;
      await endLoser(flow.scope.origin.registry.client, branches.runIdOf(index));
      branches.join(index, { error: LOST });
    } catch (error) {
      this.halts.set(index, error);
    }
  }
}

/** The winner's ending. */
export async function race(flow: Flow, node: string, children: readonly Child[]): Promise<Ending> {
  const branches = await Branches.open(flow, node, children, true);
  const indexes = [...children.keys()];
  if (!branches.endings.every(Boolean)) branches.requireLive();

  // Branches that became ready while no worker was running keep the lead that they would have had.
  const now = Date.now();
  const isResumed = branches.started.size > 0 && branches.winner === undefined;
  const { client } = flow.scope.origin.registry;
  const ready = await Promise.all(
    indexes.map((index) => (isResumed ? readySince(client, branches.runIdOf(index), now) : now)),
  );
  const earliest = Math.min(...ready);
  const pauses: (() => void)[] = [];
  const paused = indexes.map(() => new Promise<void>((resolve) => pauses.push(resolve)));
  function headStartOver(index: number): Promise<unknown> {
    const since = ready[index] as number;
    const leaders = Promise.all(paused.filter((_, other) => (ready[other] as number) < since));
    return unlessAborted(leaders, AbortSignal.timeout(Math.min(since - earliest, LONGEST_TIMER_MS)));
  }

  if (branches.winner === undefined) for (const index of indexes) branches.start(index);
  const contest = new Race(flow, branches);
  await Promise.all(indexes.map((index) => contest.enter(index, headStartOver(index), pauses[index] as () => void)));
  await branches.written;
  const halts = [...contest.halts.values()];
  for (const halt of halts) if (!isHalt(halt)) throw halt;
  branches.close(halts);
  return branches.endings[branches.winner as number] as Ending;
}
