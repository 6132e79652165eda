/**
 * A step's timeout and retries. Each try is a call in the log, and a try that will be followed by another says so, so
 * a replay goes by the log whatever the options have since become. Only reads and model calls are tried again.
 */
import type { Effect } from '@/lib/domain/log/events';
import { member } from '@/lib/json/value';
import { unlessAborted } from '@/lib/sdk/abort';
import type { CallResult, Report } from '@/lib/sdk/calls';
import { DrydockError, messageOf } from '@/lib/sdk/errors';
import { isDeclined } from '@/lib/sdk/outcome';
import type { StepOptions } from './definitions';
import { failure } from './failures';
import { type Flow, isHalt } from './flow';
import { LONGEST_TIMER_MS } from './scope';
import { requireAmounts, sleepFor } from './waiting';

const FIRST_BACKOFF_MS = 1000;
const LONGEST_BACKOFF_MS = 60_000;
/** After its timeout, how long a write has to notice its signal. */
const GRACE_MS = 100;

export class Try {
  readonly #expired = new AbortController();
  readonly #givenUp = new AbortController();
  /** For the recorder, which hands it on to the call. */
  readonly signal: AbortSignal | undefined;

  constructor(
    private readonly flow: Flow,
    private readonly name: string,
    private readonly options: StepOptions,
    /** From 0. */
    private readonly number: number,
  ) {
    const { timeout } = flow.scope;
    this.signal =
      options.timeoutMs === undefined ? timeout : AbortSignal.any([timeout ?? [], this.#expired.signal].flat());
  }

  /** Aborted when a write is no longer waited for. */
  get givenUp(): AbortSignal {
    return this.#givenUp.signal;
  }

  /** Extra data for a result that is no good, which asks for another try if there is one left. */
  get again(): { retry_in_ms?: number } {
    const { retries = 0, backoffMs = FIRST_BACKOFF_MS } = this.options;
    if (this.number >= retries) return {};
    const pause = Math.min(backoffMs * 2 ** Math.min(this.number, 30), Math.max(backoffMs, LONGEST_BACKOFF_MS));
    // Runs that failed together do not all come back together.
    return { retry_in_ms: Math.round(pause * (1 + Math.random() / 4)) };
  }

  #startTimer(effect: Effect): () => void {
    const { timeoutMs } = this.options;
    if (timeoutMs === undefined) return () => {};
    const late = `${this.name} ran past its timeout of ${timeoutMs} ms`;
    const giveUp = (): void => {
      const facts = { run: this.flow.recorder.id, cause: effect === 'idempotent' ? 'open_call' : undefined };
      this.#givenUp.abort(new DrydockError('tool_needs_resolution', `${late}. It may have gone through.`, facts));
    };
    let timer = setTimeout(
      () => {
        if (effect !== 'read') timer = setTimeout(giveUp, GRACE_MS);
        this.#expired.abort(failure('WorkflowStepTimeout', `${late}.`));
      },
      Math.min(timeoutMs, LONGEST_TIMER_MS),
    );
    return () => clearTimeout(timer);
  }

  /**
   * The error of a call that is safe to make again is its result, unless the body was cut short by a limit or stopped for
   * a person. A write's error is the recorder's to judge.
   */
  async report(work: () => Promise<Report>, signal: AbortSignal, effect: Effect): Promise<Report> {
    const stopTimer = this.#startTimer(effect);
    try {
      // A call that changes something is waited for, so that its result is still heard of.
      return await (effect === 'read' ? unlessAborted(work(), signal) : work());
    } catch (error) {
      const expired = this.#expired.signal;
      if (effect === 'read' && expired.aborted)
        return { failure: messageOf(expired.reason), extra: { timed_out: true, ...this.again } };
      if (effect === 'write' || signal.aborted || isHalt(error) || isDeclined(error)) throw error;
      return { failure: messageOf(error), extra: effect === 'read' ? this.again : undefined };
    } finally {
      stopTimer();
    }
  }
}

/** The result of the last try, which has not failed. `name` begins a sentence. */
export async function withTries(
  flow: Flow,
  name: string,
  options: StepOptions,
  call: (attempt: Try) => Promise<CallResult>,
): Promise<CallResult> {
  const { timeoutMs, retries, backoffMs } = options;
  requireAmounts({ timeoutMs, retries, backoffMs });
  for (let number = 0; ; number++) {
    const attempt = new Try(flow, name, options, number);
    const result = await unlessAborted(call(attempt), timeoutMs === undefined ? undefined : attempt.givenUp);
    const pause = member(result.extra, 'retry_in_ms');
    if (pause) await sleepFor(flow, Number(pause.text));
    else if (result.failure === undefined) return result;
    else if (member(result.extra, 'timed_out')) throw failure('WorkflowStepTimeout', result.failure);
    else throw failure('WorkflowStepError', `${name} failed: ${result.failure}`);
  }
}
