/**
 * One attempt at one run, under every kind of agent. A step that the opened log holds is answered from it, with no
 * request. Any other is on the server's disk before its body runs. The caller makes one step at a time.
 */
import { randomBytes } from 'node:crypto';
import type { ReleaseBody } from '@/lib/api/driving/sdk';
import { readEnvelope } from '@/lib/domain/log/envelope';
import {
  type Effect,
  type EventKind,
  type EventOf,
  isCompletion,
  type RunEvent,
  resultOf,
  SCHEMA_VERSION,
  timestamp,
} from '@/lib/domain/log/events';
import { keyAsUuid } from '@/lib/domain/uuid';
import { sameJson } from '@/lib/json/canonical';
import { printJson, toJson, verbatim } from '@/lib/json/print';
import { member, stringOf } from '@/lib/json/value';
import {
  type CallResult,
  type CurrentCall,
  currentCall,
  type Extra,
  type ModelCall,
  type Report,
  type ToolCall,
} from './calls';
import type { Client } from './client';
import { DrydockError, hasCode } from './errors';
import { Lease, type LeaseTerms } from './lease';
import { LiveCalls, nameOf, type Prepared } from './live-calls';
import { type Ending, runBody } from './outcome';
import { NoLease } from './read-only-log';
import { Tape } from './tape';

export interface RecorderOptions extends Omit<LeaseTerms, 'head'> {
  /** Recorded if the run is new. Without it, the run must exist. */
  head?: { agent_def_hash: string; input: unknown; labels?: Record<string, string>; drydock?: Extra };
  /** Lets the attempt leave the recorded path, as a conversation's next turn does. Otherwise a mismatch stops it. */
  onFork?: (at: number) => void;
}

export class Recorder {
  /** How far the server has been told of the replay. There is no more to tell once anything new is recorded. */
  #reported = 1;
  #ended = false;
  readonly #calls: LiveCalls;

  private constructor(
    private readonly lease: Lease,
    readonly tape: Tape,
    private readonly options: RecorderOptions,
    /** If it was opened from a tool's body, the outermost run that it works for. */
    private readonly inside?: string,
  ) {
    this.#calls = new LiveCalls(lease, tape);
  }

  /** Unless `named` is false, it opens its project's own run for `runId`, whose `id` may be another. */
  static async open(client: Client, runId: string, options: RecorderOptions = {}): Promise<Recorder> {
    const { recordPrompts, leaseMs, unlessWaiting, named = true } = options;
    // Each call of a tool may start a new run. Naming the outermost run lets the server compare their writes.
    const inside = currentCall.getStore()?.outermost;
    const head =
      inside && options.head ? { ...options.head, drydock: { ...options.head.drydock, inside } } : options.head;
    const lease = new Lease(client, runId, {
      recordPrompts,
      leaseMs,
      unlessWaiting,
      named,
      head: head && printJson(head),
    });
    const log = await lease.take();
    const run = new Recorder(lease, new Tape(log, log.length === 0), options, inside);
    if (head || log.length > 0) return run;
    await run.release();
    throw new DrydockError('unknown_run', `There is no run ${runId}.`, { run: runId });
  }

  /** Replays these lines of a run's log. Whatever would add to them throws `EndOfLog`. */
  static replayOnly(client: Client, runId: string, log: readonly string[]): Recorder {
    return new Recorder(new NoLease(client, runId, {}), new Tape(log, false), {});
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
    await this.lease.release({ answered, ...halt });
  }

  /** Before anything is sent: hold the lease, and have told the server how far the replay went. */
  async #catchUp(): Promise<void> {
    this.lease.signal.throwIfAborted();
    if (!this.held) await this.lease.take(this.tape.length);
    const before = Math.min(this.tape.cursor, this.tape.openedAt);
    if (before <= this.#reported) return;
    await this.lease.post(`/api/runs/${this.id}/replayed`, JSON.stringify({ before }));
    this.#reported = before;
  }

  /** `asked` holds no payload, since the console is shown it. */
  mismatch(recorded: RunEvent, asked: string): DrydockError {
    const { cursor: seq } = this.tape;
    const found = nameOf(recorded);
    const mismatch = `The run recorded ${found} at seq ${seq}, and is now asked for ${found === asked ? 'one that differs' : asked}.`;
    return new DrydockError('divergence', mismatch, { run: this.id, seq, mismatch });
  }

  async #callOnce(call: Prepared): Promise<CallResult> {
    const { tape } = this;
    const recorded = tape.next;
    const onPath = recorded === undefined || call.matches(recorded);
    const completion = recorded && onPath ? tape.at(tape.cursor + 1) : undefined;
    if (completion && isCompletion(completion)) {
      const usage = completion.kind === 'ModelCallCompleted' ? completion.payload.usage : undefined;
      return this.#calls.step(tape.cursor, false, resultOf(completion), usage, completion.payload.drydock);
    }
    if (!onPath && !this.options.onFork) throw this.mismatch(recorded, call.label);

    await this.#catchUp();
    await this.#calls.closeThrown(call);
    call.signal?.throwIfAborted();
    const seq = onPath ? tape.cursor : tape.length;
    const answer = await this.#calls.begin(call, seq);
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
      const step = await this.#callOnce(call);
      if (step.performed || step.failure === undefined || !member(step.extra, 'retry')) return step;
    }
  }

  model(
    { hash, body, extra, signal }: ModelCall,
    perform: (signal: AbortSignal) => Promise<Report>,
  ): Promise<CallResult> {
    return this.#call({
      family: 'model',
      label: 'a model request',
      intent: () => ({
        request_hash: hash,
        request_body: this.options.recordPrompts ? body?.() : undefined,
        drydock: extra,
      }),
      matches: (event) => event.kind === 'ModelCallRequested' && event.payload.request_hash === hash,
      perform: async (_answer, _seq, stop) => perform(stop),
      signal,
    });
  }

  async tool(
    { name: tool, callId, key, declaration, extra, signal, ...call }: ToolCall,
    perform: (call: CurrentCall) => Promise<Report>,
  ): Promise<CallResult> {
    const input = toJson(call.input ?? null);
    let made: (Ending & { call: CurrentCall }) | undefined;
    try {
      return await this.#call({
        family: 'tool',
        label: `a call to ${tool}`,
        intent: () => ({ tool, input, drydock: { ...extra, call_id: callId, key, declaration } }),
        matches: (event) =>
          event.kind === 'ToolCallRequested' && event.payload.tool === tool && sameJson(event.payload.input, input),
        perform: async (answer, seq, stop) => {
          const [effect, granted] = [
            stringOf(member(answer, 'effect')) as Effect,
            stringOf(member(answer, 'idempotency_key')) ?? '',
          ];
          const current = {
            run: this.id,
            outermost: this.inside ?? this.id,
            seq,
            tool,
            effect,
            key: granted,
            uuid: keyAsUuid(granted),
            signal: stop,
          };
          made = { call: current, ...(await runBody(current, (call) => currentCall.run(call, perform, call))) };
          return made.report;
        },
        signal,
      });
    } catch (error) {
      if (
        !made ||
        made.call.effect === 'read' ||
        !hasCode(error, 'client_completion_refused', 'bad_request', 'payload_too_large')
      )
        throw error;
      const { run, seq, key: granted } = made.call;
      const { report, thrown } = made;
      const output = 'value' in report ? JSON.parse(printJson(report.value)) : undefined;
      const what =
        'value' in report
          ? `${tool} ran, and its result is not recorded.`
          : `${tool} ended with an error: ${report.failure.replace(/\.$/, '')}.`;
      const facts = { run, seq, tool, key: granted, input: input.text, output, cause: error.facts.cause };
      throw new DrydockError('tool_needs_resolution', `${what} ${error.message}`, facts, { cause: thrown });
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
    await this.lease.drive('events', printJson({ events: envelopes }));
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
    const recorded = this.tape.next;
    if (!recorded)
      return readEnvelope(toJson(await this.append(kind, make()))).event.payload as EventOf<Kind>['payload'];
    const payload = recorded.payload as EventOf<Kind>['payload'];
    if (recorded.kind !== kind || same?.(payload) === false) throw this.mismatch(recorded, kind);
    this.tape.pass(this.tape.cursor);
    return payload;
  }

  /** The time, which is the same on every replay. */
  async now(): Promise<Date> {
    return new Date((await this.event('NowObserved', () => ({ now: timestamp(Date.now()) }))).now);
  }

  /** A number from 0 up to 1, which is the same on every replay. */
  async random(): Promise<number> {
    const { value } = await this.event('RandomObserved', () => ({
      value: verbatim(String(randomBytes(8).readBigUInt64BE())),
    }));
    return Number(BigInt(value.text) >> 11n) / 2 ** 53;
  }
}
