/**
 * One run's side of a body: its steps go to its recorder one at a time, in the order that they were asked for. Once
 * the run has to stop, for a person, a timer or a mismatch, it stays stopped whatever the body catches.
 */
import pLimit from 'p-limit';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { sameValue } from '@/lib/json/canonical';
import { toJson } from '@/lib/json/print';
import { type Json, member } from '@/lib/json/value';
import { drydockError } from '@/lib/sdk/errors';
import { EndOfLog } from '@/lib/sdk/read-only-log';
import type { Recorder } from '@/lib/sdk/recorder';
import { Parked } from '@/lib/sdk/waits';
import type { Channel } from './channel';
import type { Position } from './lane';
import { packed } from './recorded';
import type { Progress } from './registry';
import type { Scope } from './scope';

/** Thrown by a fan-out some of whose branches cannot go on yet. */
export class BranchesWaiting extends Error {
  constructor(
    readonly parked: boolean,
    cause: unknown,
    /** Each stopped branch will wake the run when it can go on. Otherwise the run is left stalled, for a worker. */
    readonly willWake: boolean,
  ) {
    super('The run is waiting for its branches.', { cause });
  }
}

/** Whether an error means "not now", as opposed to "failed". */
export function isHalt(error: unknown): boolean {
  return [Parked, BranchesWaiting, EndOfLog].some((halt) => error instanceof halt) || drydockError(error) !== undefined;
}

/** Whether a phase, a task or a script is entered with what the log says that it was. */
function entersTheSame(recorded: Json | undefined, entering: Json): boolean {
  const meaning = (extra: Json | undefined): Json =>
    toJson(['kind', 'cycle', 'retry', 'input'].map((field) => member(extra, field)));
  // Only the first task of a loop has one, and not in every log.
  const channel = member(recorded, 'channel_digest');
  return (
    sameValue(meaning(recorded), meaning(entering)) &&
    (!channel || channel.text === member(entering, 'channel_digest')?.text)
  );
}

export class Flow {
  readonly #queue = pLimit(1);
  #ids = 0;
  halt: unknown;
  /** The body has done something that no log can hold. No further step begins, and the run fails with this. */
  misuse: Error | undefined;
  /** Counted in this run and its branches. */
  steps = 0;

  constructor(
    readonly recorder: Recorder,
    public scope: Scope,
    public channel: Channel,
    /** `holdsPermit` is true of a branch. */
    readonly place: { prefix: string; phase: string; holdsPermit: boolean; position: Position },
  ) {}

  /** Nothing is recorded at the cursor, so the next step really happens. */
  get live(): boolean {
    return this.recorder.tape.next === undefined;
  }

  /** The body runs only to be compared with its log. */
  get replayOnly(): boolean {
    return this.scope.origin.replayOnly === true;
  }

  /** The loop passes that the next step is in, and its lane. Undefined outside any loop's task. */
  get pass(): Position | undefined {
    const { position } = this.place;
    return position.tries.length > 0 ? position : undefined;
  }

  /** What every event says of the time used, so that a resume knows how much is left. */
  get stamp(): { elapsed_ms?: number } {
    return { elapsed_ms: this.scope.elapsed };
  }

  /** Such as `gather#0:b1/gather#0`. It depends on the place in the code, and not on timing. */
  nextId(): string {
    return `${this.place.prefix}${this.place.phase}#${this.#ids++}`;
  }

  /** Ids start again, under a loop's task. */
  restartIds(phase: string): void {
    this.place.phase = phase;
    this.#ids = 0;
  }

  /** A body that is only compared with its log stops as soon as there is no more log, since it may never end by itself. */
  stopIfReplayed(): void {
    if (this.replayOnly && this.live) throw new EndOfLog();
  }

  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#queue(async () => {
      if (this.halt) throw this.halt;
      if (this.misuse) throw this.misuse;
      try {
        this.stopIfReplayed();
        const done = await work();
        this.stopIfReplayed();
        return done;
      } catch (error) {
        const stop = !isHalt(error) && this.replayOnly && this.live ? new EndOfLog() : error;
        if (isHalt(stop)) this.halt ??= stop;
        throw stop;
      }
    });
    // A body need not wait for a step that it has asked for.
    result.catch(() => {});
    return result;
  }

  /** Like `inTurn`, for what counts against the step budget. */
  step<Result>(work: (id: string) => Promise<Result>): Promise<Result> {
    const id = this.nextId();
    return this.inTurn(() => {
      this.scope.countStep(this.live);
      this.steps++;
      return work(id);
    });
  }

  /** Waits for steps that the body began and did not await. Throws if the run has to stop. */
  settle(): Promise<void> {
    return this.inTurn(async () => {});
  }

  /** Records the start of a phase, a task or a script, or checks it against the one recorded. */
  async enter(node: string, given: object): Promise<void> {
    const { kinds: _kinds, ...drydock } = packed(given);
    const recorded = this.recorder.tape.next;
    const same =
      recorded?.kind === 'NodeEntered' &&
      recorded.payload.node === node &&
      // Logs from 0.1.0 hold the second form.
      [drydock, given].some((form) => unlessThrown(() => entersTheSame(recorded.payload.drydock, toJson(form))));
    if (recorded && !same) throw this.recorder.mismatch(recorded, `the start of ${node}`);
    await this.recorder.event('NodeEntered', () => ({ node, drydock: { ...drydock, ...this.stamp } }));
  }

  progress(kind: Progress['kind'], text: string): void {
    if (!this.live || this.replayOnly) return;
    const tell = async (): Promise<void> =>
      this.scope.origin.registry.options.onProgress?.({ run: this.recorder.id, kind, text });
    tell().catch(() => {});
  }
}
