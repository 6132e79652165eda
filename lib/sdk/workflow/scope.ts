/** What a workflow shares with all its branches: its permits, its step budget and its clock. */
import { setMaxListeners } from 'node:events';
import type { Loop, Workflow } from './definitions';
import { failure } from './failures';
import type { Position } from './lane';
import { Permits } from './permits';
import type { Registry } from './registry';

export type Limited = Pick<Workflow | Loop, 'name' | 'maxConcurrency' | 'maxSteps' | 'timeoutMs' | 'usesTools'>;

export interface Racer {
  /** Aborted when another branch has won. */
  lost: AbortSignal;
  /** Wins the race for good, or throws. No write begins without it, so a branch that loses has made none. */
  claim(): Promise<void>;
}

/** Where a workflow stands in its family. */
export interface Origin {
  registry: Registry;
  root: string;
  program: string;
  role: string | undefined;
  /** 1 for a workflow that nothing else called. */
  depth: number;
  /** Aborted when the workflow that called it has run out. */
  signal?: AbortSignal;
  timeout?: AbortSignal;
  /** Where the workflow that called it did so. */
  position?: Position;
  /** If it is in a branch of a race, at any depth. */
  racer?: Racer;
  /** Its body runs only to be compared with its log, so no limit binds it. */
  replayOnly?: boolean;
}

/** A replay makes no step, so it may take more branches at a time than their workflow allows. */
const REPLAYS_AT_ONCE = 16;

/** Node fires a longer timer at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class Scope {
  readonly permits: Permits;
  readonly #spent = new AbortController();
  /** Aborted, with the limit as its reason, once a limit is reached. No body can catch its way past that. */
  readonly signal: AbortSignal;
  readonly #expired = new AbortController();
  /** Only a timeout cuts a call short. Running out of steps lets those under way finish. */
  readonly timeout: AbortSignal | undefined;
  #steps = 0;
  #startedAt: number | undefined;
  #timer: NodeJS.Timeout | undefined;

  /** `runId` is the workflow's own run, and `elapsedMs` what earlier attempts used of the timeout. */
  constructor(
    readonly runId: string,
    readonly origin: Origin,
    readonly limits: Limited,
    private readonly elapsedMs = 0,
  ) {
    this.permits = new Permits(Math.max(origin.replayOnly ? REPLAYS_AT_ONCE : 1, limits.maxConcurrency ?? 8));
    const timeouts = [origin.timeout ?? [], limits.timeoutMs === undefined ? [] : this.#expired.signal].flat();
    this.timeout = timeouts.length > 0 ? AbortSignal.any(timeouts) : undefined;
    this.signal = AbortSignal.any([origin.signal ?? [], this.#spent.signal, timeouts].flat());
    setMaxListeners(0, this.signal, this.timeout ?? this.signal);
  }

  /** For replaying branches against their logs, which must neither use this scope's steps nor be stopped by its limits. */
  forReplay(): Scope {
    return new Scope(
      this.runId,
      { ...this.origin, signal: undefined, timeout: undefined, racer: undefined, replayOnly: true },
      this.limits,
    );
  }

  /** Undefined for a workflow with no timeout, whose events then say nothing of time. */
  get elapsed(): number | undefined {
    return this.#startedAt === undefined ? undefined : Math.round(performance.now() - this.#startedAt);
  }

  startClock(): void {
    const { timeoutMs, name } = this.limits;
    if (timeoutMs === undefined || this.origin.replayOnly) return;
    this.#startedAt = performance.now() - this.elapsedMs;
    const expire = (): void =>
      this.#expired.abort(failure('WorkflowTimeout', `${name} ran past its timeout of ${timeoutMs} ms.`));
    this.#timer = setTimeout(expire, Math.min(timeoutMs - this.elapsedMs, LONGEST_TIMER_MS));
  }

  stopClock(): void {
    clearTimeout(this.#timer);
  }

  get #maxSteps(): number {
    return this.limits.maxSteps ?? this.origin.registry.options.maxSteps ?? 1000;
  }

  #runOutOfSteps(why: string): void {
    this.#spent.abort(failure('WorkflowBudgetExceeded', `${this.limits.name} ${why}`));
  }

  /** A step that is already recorded is counted, and never refused. */
  countStep(live: boolean): void {
    if (live && this.#steps >= this.#maxSteps)
      this.#runOutOfSteps(`has used all ${this.#maxSteps} steps of its maxSteps.`);
    if (live) this.signal.throwIfAborted();
    this.#steps++;
  }

  /** For branches that ended in an earlier attempt. */
  addSteps(count: number): void {
    this.#steps += count;
  }

  /** Refuses a new fan-out that would run out of steps part of the way through, even at one step a branch. */
  admitBranches(count: number): void {
    const left = Math.max(0, this.#maxSteps - this.#steps);
    if (count > left)
      this.#runOutOfSteps(
        `cannot start ${count} branches, with ${left} of the ${this.#maxSteps} steps of its maxSteps left.`,
      );
    this.signal.throwIfAborted();
  }
}

/** Of one branch of a race. It uses its workflow's steps and clock, and is also cut short by losing. */
export class RacerScope extends Scope {
  constructor(
    private readonly outer: Scope,
    racer: Racer,
  ) {
    const timeout = AbortSignal.any([outer.timeout ?? [], racer.lost].flat());
    super(outer.runId, { ...outer.origin, signal: outer.signal, timeout, racer }, outer.limits);
  }

  override get elapsed(): number | undefined {
    return this.outer.elapsed;
  }

  override countStep(live: boolean): void {
    if (live) this.signal.throwIfAborted();
    this.outer.countStep(live);
  }

  override addSteps(count: number): void {
    this.outer.addSteps(count);
  }

  override admitBranches(count: number): void {
    this.outer.admitBranches(count);
  }
}
