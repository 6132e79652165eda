/**
 * One attempt at one run, under every kind of agent. A step that the opened log holds is answered from it, with no
 * request. Any other is on the server's disk before its body runs. Steps that overlap take turns.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { randomBytes } from 'node:crypto';
import type { ReleaseBody } from '@/lib/api/driving/sdk';
import { readEnvelope } from '@/lib/domain/log/envelope';
import { usage } from '@/lib/domain/log/event-schema';
import {
  type Effect,
  type EventKind,
  type EventOf,
  isCompletion,
  NO_USAGE,
  type RunEvent,
  resultOf,
  SCHEMA_VERSION,
  timestamp,
} from '@/lib/domain/log/events';
import { refusalOfOutput } from '@/lib/domain/tools/compiled-tool';
import { positionalKey } from '@/lib/domain/tools/positional-key';
import { keyAsUuid } from '@/lib/domain/uuid';
import { sameJson } from '@/lib/json/canonical';
import { printJson, toJson, verbatim } from '@/lib/json/print';
import { readTyped } from '@/lib/json/typed';
import { member, stringOf } from '@/lib/json/value';
import {
  type CallResult,
  type CurrentCall,
  currentCall,
  type Extra,
  type Given,
  type ModelCall,
  type Report,
  type ToolCall,
} from './calls';
import type { Client } from './client';
import { DrydockError, isStoppedAtCase } from './errors';
import { Lease, type LeaseTerms } from './lease';
import { LiveCalls, nameOf, type Prepared } from './live-calls';
import { encoded, explainRefusal, type Made, runBody } from './outcome';
import { shortened } from './prompts';
import { NoLease } from './read-only-log';
import { nameOfRun, runIdForThread } from './run-names';
import { type HeadStart, StepQueue } from './step-queue';
import { Tape } from './tape';
import { encode } from './values';

export interface RecorderOptions extends Omit<LeaseTerms, 'head' | 'firstEvents'> {
  /** Recorded if the run is new. Without it, the run must exist. */
  head?: { agent_def_hash?: string; input?: unknown; labels?: Record<string, string>; drydock?: Extra };
  /** Lets the attempt leave the recorded path, as a conversation's next turn does. Otherwise a mismatch stops it. */
  onFork?: (at: number) => void;
  given?: Given;
}

/** A run whose program gives it no name is known by the one that its id came from. */
function headOf(runId: string, head: NonNullable<RecorderOptions['head']>, inside: string | undefined): object {
  const name = head.drydock ? undefined : nameOfRun(runId);
  const drydock = head.drydock || inside || name ? { name, ...head.drydock, inside } : undefined;
  return { ...head, agent_def_hash: head.agent_def_hash ?? 'recorder', input: encode(head.input).json, drydock };
}

/** The call whose body this code runs in. A step that it asked of the same run would wait for that body for ever. */
const runningBody = new AsyncLocalStorage<{ of: Recorder | undefined }>();

/** The head, and the first call's intent, which is all that it takes to see that a later turn is not the first again. */
const FIRST_EVENTS = 2;
const NO_ANSWER = toJson({});

export class Recorder {
  /** How far the server has been told of the replay. There is no more to tell once anything new is recorded. */
  #reported = 1;
  #ended = false;
  readonly #calls: LiveCalls;
  readonly #queue = new StepQueue();
  /** The invoke that began the log has come again, for the call that it left open. */
  #retracing = false;
  /** A call that could not be passed. The steps behind it find it in their place, which is no sign that the code has changed. */
  #stopped: { at: number; error: DrydockError } | undefined;

  private constructor(
    private readonly lease: Lease,
    readonly tape: Tape,
    private readonly options: RecorderOptions,
    /** If it was opened from a tool's body, the outermost run that it works for. */
    private readonly inside?: string,
  ) {
    this.#calls = new LiveCalls(lease, tape, options.given);
  }

  /** Opens a run by its id or its name. Unless `named` is false that is its project's own run, whose `id` may be another. */
  static async open(client: Client, idOrName: string, options: RecorderOptions = {}): Promise<Recorder> {
    const { recordPrompts, leaseMs, unlessWaiting, named = true } = options;
    const runId = runIdForThread(idOrName);
    // Each call of a tool may start a new run. Naming the outermost run lets the server compare their writes.
    const inside = currentCall.getStore()?.outermost;
    const head = options.head && headOf(runId, options.head, inside);
    // A conversation replays its first path at most, and only if it is asked the same again.
    const isThread = options.onFork !== undefined;
    const lease = new Lease(client, runId, {
      firstEvents: isThread ? FIRST_EVENTS : undefined,
      recordPrompts,
      leaseMs,
      unlessWaiting,
      named,
      head: head && printJson(head),
    });
    // What this run does may follow from the outer run's steps, so those must be on disk first.
    await runningBody.getStore()?.of?.lease.flush();
    const tape = await lease.take();
    const run = new Recorder(lease, tape, options, inside);
    if (!isThread) await tape.fetch().catch((error) => run.release().then(() => Promise.reject(error)));
    if (head || tape.openedAt > 0) return run;
    await run.release();
    throw new DrydockError('unknown_run', `There is no run ${runId}.`, { run: runId });
  }

  /** Replays these lines of a run's log. Whatever would add to them throws `EndOfLog`. */
  static replayOnly(client: Client, runId: string, log: readonly string[]): Recorder {
    return new Recorder(new NoLease(client, runId, {}), new Tape({ length: log.length, first: [...log] }), {});
  }

  get id(): string {
    return this.lease.runId;
  }

  get held(): boolean {
    return this.lease.held;
  }

  /** Gives the lease back. A further step takes it again, if nobody else has touched the run. */
  async release({ answered = false, ...halt }: Partial<ReleaseBody> = {}): Promise<void> {
    if (this.#ended) return this.lease.release('ended');
    if (answered || this.held) await this.#catchUp().catch(() => {});
    if (answered) await this.#calls.closeThrown().catch(() => {});
    await this.lease.release({ answered, ...halt });
  }

  /** Before anything is sent: hold the lease, and have told the server how far the replay went. */
  async #catchUp(): Promise<void> {
    this.lease.signal.throwIfAborted();
    if (!this.held) await this.lease.takeBack(this.tape.length);
    const before = Math.min(this.tape.cursor, this.tape.openedAt);
    if (before <= this.#reported) return;
    this.lease.sendLater('replayed', JSON.stringify({ before }));
    this.#reported = before;
  }

  /** `asked` holds no payload, since the console is shown it. */
  mismatch(recorded: RunEvent, asked: string): DrydockError {
    const { cursor: seq } = this.tape;
    const found = nameOf(recorded);
    const mismatch = `The run recorded ${found} at seq ${seq}, and is now asked for ${found === asked ? 'one that differs' : asked}.`;
    return new DrydockError('divergence', mismatch, { run: this.id, seq, mismatch });
  }

  /** Fetches the recorded step at the cursor, and the event after it. */
  async #fetchStep(): Promise<void> {
    await this.#catchUp();
    await this.tape.fetch(this.tape.cursor + 3);
  }

  async #callOnce(call: Prepared): Promise<CallResult> {
    const { tape } = this;
    // An invoke that resumes from a checkpoint replays nothing, and may begin with the very call that was left open.
    if (this.options.onFork && tape.cursor === 1 && tape.end && tape.length > 2 && call.isSameCall?.(tape.end)) {
      tape.cursor = tape.length - 1;
      this.#reported = tape.openedAt;
    }
    if (tape.lacks(tape.cursor, tape.cursor + 1)) await this.#fetchStep();
    const recorded = tape.next;
    const onPath = recorded === undefined || call.matches(recorded);
    if (onPath && tape.lacks(tape.cursor, tape.cursor + 3)) await this.#fetchStep();
    const completion = recorded && onPath ? tape.at(tape.cursor + 1) : undefined;
    if (completion && isCompletion(completion)) {
      const used = completion.kind === 'ModelCallCompleted' ? completion.payload.usage : undefined;
      return this.#calls.step(tape.cursor, false, resultOf(completion), used, completion.payload.drydock);
    }
    if (!onPath && !this.options.onFork)
      throw this.#stopped?.at === tape.cursor ? this.#stopped.error : this.mismatch(recorded, call.label);

    await this.#catchUp();
    await this.#calls.closeThrown(call);
    call.signal?.throwIfAborted();
    const seq = onPath ? tape.cursor : tape.length;
    const answer = await this.#calls.begin(call, seq, seq < tape.length ? 'recorded' : onPath ? 'next' : 'fork');
    const at = tape.cursor;
    this.#reported = tape.openedAt;
    tape.pass(seq);
    tape.cursor = seq;
    if (!onPath) {
      tape.forkedAt = at;
      this.options.onFork?.(at);
    }
    return this.#calls.settled(seq, answer) ?? this.#calls.perform(call, seq, answer);
  }

  async #call(call: Prepared): Promise<CallResult> {
    for (;;) {
      const step = await this.#callOnce(call).catch((error) => {
        if (isStoppedAtCase(error)) this.#stopped = { at: this.tape.cursor, error };
        throw error;
      });
      if (step.performed || step.failure === undefined || !member(step.extra, 'retry')) return step;
    }
  }

  async #asBody<Result>(body: () => Promise<Result>): Promise<Result> {
    const running: { of: Recorder | undefined } = { of: this };
    try {
      return await runningBody.run(running, body);
    } finally {
      running.of = undefined;
    }
  }

  /** Runs `step` once the steps that were asked for before it are done. */
  async inTurn<Result>(step: () => Promise<Result>, headStart?: HeadStart): Promise<Result> {
    if (runningBody.getStore()?.of === this)
      throw new DrydockError('bad_definition', 'A step cannot be made inside another step of the same run.');
    return this.#queue.run(step, headStart, (result) => Object(result).failure !== undefined);
  }

  /** As far as is known before the server answers. */
  effectOf({ name, declaration }: Pick<ToolCall, 'name' | 'declaration'>): Effect | undefined {
    return this.lease.declarations?.toolFor(name, declaration)?.effect ?? declaration?.effect;
  }

  /** A prompt that has changed, if only by a date, must not keep an invoke from the write that it left open. */
  #isSameRequest({ hash, extra }: ModelCall, recorded: EventOf<'ModelCallRequested'>['payload']): boolean {
    const sameInvoke = stringOf(member(recorded.drydock, 'invoke')) === extra?.invoke;
    const { cursor, end } = this.tape;
    if (cursor === 1) this.#retracing = sameInvoke && extra?.invoke !== undefined && end?.kind === 'ToolCallRequested';
    return recorded.request_hash === hash || (this.#retracing && sameInvoke);
  }

  model<Value>(call: ModelCall, perform: (signal: AbortSignal) => Promise<Report<Value>>): Promise<CallResult<Value>> {
    const { hash, body, extra, signal } = call;
    if (typeof hash !== 'string')
      return Promise.reject(
        new DrydockError('bad_definition', 'A model call needs a `hash`: a text that stands for its request.'),
      );
    const prepared: Prepared = {
      family: 'model',
      label: 'a model request',
      foreseenAnswer: () => NO_ANSWER,
      willAccept: (report) => 'value' in report && !readTyped(usage, toJson(report.usage ?? NO_USAGE)).problems,
      intent: () => ({ request_hash: hash, drydock: extra }),
      prompt: this.options.recordPrompts && body ? () => shortened(body(), this.lease.prompts) : undefined,
      matches: (event) => event.kind === 'ModelCallRequested' && this.#isSameRequest(call, event.payload),
      perform: async (_answer, _seq, stop) => {
        const report = await this.#asBody(() => perform(stop));
        return 'value' in report ? encoded(report) : report;
      },
      signal,
    };
    return this.inTurn(() => this.#call(prepared)) as Promise<CallResult<Value>>;
  }

  async tool<Value>(
    call: ToolCall,
    perform: (call: CurrentCall) => Promise<Report<Value>>,
  ): Promise<CallResult<Value>> {
    const { name: tool, callId, key: sharedKey, declaration, extra, signal } = call;
    const input = encode(call.input).json;
    const declared = this.lease.declarations?.toolFor(tool, declaration);
    const isSafeRead =
      declared?.effect === 'read' && declared.trust_completion && declared.checkInput(input).length === 0;
    let made: Made | undefined;
    let early: Promise<Made> | undefined;

    const make = async (seq: number, effect: Effect, key: string, stop: AbortSignal): Promise<Made> => {
      const [run, uuid] = [this.id, keyAsUuid(key)];
      const current = { run, outermost: this.inside ?? run, seq, tool, effect, key, uuid, signal: stop };
      const ending = await runBody(current, (watched) =>
        this.#asBody(() => currentCall.run(watched, perform, watched)),
      );
      return { call: current, ...ending };
    };
    const headStart = (seq: number): void => {
      const stop = AbortSignal.any([this.lease.signal, ...(signal ? [signal] : [])]);
      early = make(seq, 'read', positionalKey(tool, this.id, seq), stop);
      early.catch(() => {});
    };
    const prepared: Prepared = {
      family: 'tool',
      label: `a call to ${tool}`,
      foreseenAnswer: isSafeRead
        ? (seq) => toJson({ effect: 'read', idempotency_key: positionalKey(tool, this.id, seq) })
        : undefined,
      willAccept: (report) =>
        declared?.trust_completion === true &&
        'value' in report &&
        !refusalOfOutput(declared, input, toJson(report.value)),
      explain: (error) => (made ? explainRefusal(error, made, input) : error),
      intent: () => ({ tool, input, drydock: { ...extra, call_id: callId, key: sharedKey, declaration } }),
      matches: (event) =>
        event.kind === 'ToolCallRequested' && event.payload.tool === tool && sameJson(event.payload.input, input),
      isSameCall: (event) =>
        callId !== undefined &&
        event.kind === 'ToolCallRequested' &&
        stringOf(member(event.payload.drydock, 'call_id')) === callId &&
        prepared.matches(event),
      perform: async (answer, seq, stop) => {
        const effect = stringOf(member(answer, 'effect')) as Effect;
        const making = early ?? make(seq, effect, stringOf(member(answer, 'idempotency_key')) ?? '', stop);
        if (effect === 'read') this.#queue.isReadingAt(seq);
        made = await making;
        return made.report;
      },
      signal,
    };
    try {
      const step = this.inTurn(() => this.#call(prepared), isSafeRead ? headStart : undefined);
      return (await step) as CallResult<Value>;
    } catch (error) {
      throw made ? explainRefusal(error, made, input) : error;
    }
  }

  /** Appends events at the log's end, wherever the cursor is, in one commit. */
  async appendAll(events: readonly { kind: EventKind; payload: object }[]): Promise<unknown[]> {
    await this.#catchUp();
    await this.#calls.closeThrown();
    const first = this.tape.length;
    const envelopes = events.map((event, at) => ({
      run_id: this.id,
      seq: first + at,
      schema_version: SCHEMA_VERSION,
      recorded_at: timestamp(0),
      event,
    }));
    const given = events[0]?.kind === 'Suspended' ? this.options.given?.print?.() : undefined;
    await this.lease.send('events', printJson({ events: envelopes, given }));
    this.#reported = this.tape.openedAt;
    this.#ended = events.some(({ kind }) => kind === 'RunCompleted' || kind === 'RunFailed');
    this.tape.pass(first + events.length - 1);
    return envelopes;
  }

  async append(kind: EventKind, payload: object): Promise<unknown> {
    return (await this.appendAll([{ kind, payload }]))[0];
  }

  /** The recorded event of this kind at the cursor or, past the log's end, a new one. `same` can refuse the recorded one. */
  async event<Kind extends EventKind>(
    kind: Kind,
    make: () => object,
    same?: (recorded: EventOf<Kind>['payload']) => boolean,
  ): Promise<EventOf<Kind>['payload']> {
    if (this.tape.lacks(this.tape.cursor, this.tape.cursor + 2)) await this.#fetchStep();
    const recorded = this.tape.next;
    if (!recorded)
      return readEnvelope(toJson(await this.append(kind, make()))).event.payload as EventOf<Kind>['payload'];
    const payload = recorded.payload as EventOf<Kind>['payload'];
    if (recorded.kind !== kind || same?.(payload) === false) throw this.mismatch(recorded, kind);
    this.tape.pass(this.tape.cursor);
    return payload;
  }

  /** Ends the run as completed, unless it already is, and gives the lease back. */
  async finish(output?: unknown): Promise<void> {
    await this.inTurn(() => this.event('RunCompleted', () => ({ output: encode(output).json })));
    await this.release();
  }

  /** The time, which is the same on every replay. */
  async now(): Promise<Date> {
    const { now } = await this.inTurn(() => this.event('NowObserved', () => ({ now: timestamp(Date.now()) })));
    return new Date(now);
  }

  /** A number from 0 up to 1, which is the same on every replay. */
  async random(): Promise<number> {
    const draw = (): object => ({ value: verbatim(String(randomBytes(8).readBigUInt64BE())) });
    const { value } = await this.inTurn(() => this.event('RandomObserved', draw));
    return Number(BigInt(value.text) >> 11n) / 2 ** 53;
  }
}
