/**
 * One attempt at one run, under every kind of agent. A step that the opened log holds is answered from it, with no
 * request. Any other is on the server's disk before its body runs. The caller makes one step at a time.
 */
import { randomBytes } from 'node:crypto';
import type { ReleaseBody } from '@/lib/api/sdk';
import { readEnvelope } from '@/lib/domain/envelope';
import {
  type Effect,
  type EventKind,
  type EventOf,
  failureOf,
  failureOutput,
  isCompletion,
  isIntent,
  NO_USAGE,
  type RunEvent,
  resultOf,
  SCHEMA_VERSION,
  timestamp,
  type Usage,
} from '@/lib/domain/events';
import { sameJson } from '@/lib/json/canonical';
import { parseJson } from '@/lib/json/parse';
import { printJson, toJson, verbatim } from '@/lib/json/print';
import { type Json, member, stringOf } from '@/lib/json/value';
import { unlessAborted } from './abort';
import {
  type CurrentCall,
  currentCall,
  type Extra,
  type Marker,
  type ModelCall,
  type Report,
  type Step,
  type ToolCall,
} from './calls';
import type { Client } from './client';
import { DrydockError, hasCode, messageOf } from './errors';
import { Lease, type LeaseTerms } from './lease';
import { Tape } from './tape';

export interface RecorderOptions extends Omit<LeaseTerms, 'head'> {
  /** Recorded if the run is new. Without it, the run must exist. */
  head?: { agent_def_hash: string; input: unknown; labels?: Record<string, string>; drydock?: Extra };
  /** Lets the attempt leave the recorded path, as a conversation's next turn does. Otherwise a mismatch stops it. */
  onFork?: (at: number) => void;
}

/** A call of either family, ready to send. */
interface Prepared {
  family: 'model' | 'tool';
  label: string;
  intent(): Record<string, unknown>;
  matches(event: RunEvent): boolean;
  perform(answer: Json, seq: number, signal: AbortSignal): Promise<Report>;
  signal: AbortSignal | undefined;
}

const FOR_EVER = Number.POSITIVE_INFINITY;

function describe(event: RunEvent): string {
  if (event.kind === 'ToolCallRequested') return `a call to ${event.payload.tool}`;
  if (event.kind === 'NodeEntered') return `the start of ${event.payload.node}`;
  return event.kind === 'ModelCallRequested' ? 'a model request' : event.kind;
}

export class Recorder {
  /** How far the server has been told of the replay. There is no more to tell once anything new is recorded. */
  #reported = 1;
  #ended = false;
  /** A write of this attempt's with no recorded outcome. Whatever catches its error, the attempt goes no further. */
  #unsettled: number | undefined;
  /** This attempt's own call whose body threw. It is open in the log, and changed nothing. */
  #thrown: { call: Prepared; seq: number; message: string } | undefined;

  private constructor(
    private readonly lease: Lease,
    readonly tape: Tape,
    private readonly options: RecorderOptions,
  ) {}

  static async open(client: Client, runId: string, options: RecorderOptions = {}): Promise<Recorder> {
    const { head, recordPrompts, leaseMs, unlessWaiting } = options;
    const lease = new Lease(client, runId, { recordPrompts, leaseMs, unlessWaiting, head: head && printJson(head) });
    const log = await lease.take();
    const run = new Recorder(lease, new Tape(log, log.length === 0), options);
    if (head || log.length > 0) return run;
    await run.release();
    throw new DrydockError('unknown_run', `There is no run ${runId}.`, { run: runId });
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
    const found = describe(recorded);
    const mismatch = `The run recorded ${found} at seq ${seq}, and is now asked for ${found === asked ? 'one that differs' : asked}.`;
    return new DrydockError('divergence', mismatch, { run: this.id, seq, mismatch });
  }

  #step(seq: number, performed: boolean, value: Json, usage: Usage | undefined, extra: Json | undefined): Step {
    const { forkedAt: at } = this.tape;
    const place = { seq, run: this.id };
    const marker: Marker = !performed
      ? { replayed: true, ...place }
      : at
        ? { forked: { at, run: this.id } }
        : { live: true, ...place };
    this.tape.pass(seq + 1);
    return { seq, marker, performed, value, failure: failureOf(value), usage, extra };
  }

  #settled(seq: number, answer: Json): Step | undefined {
    const value = member(answer, 'output') ?? member(answer, 'response');
    const usage = member(answer, 'usage');
    return value && this.#step(seq, false, value, usage && JSON.parse(usage.text), member(answer, 'drydock'));
  }

  async #postIntent(call: Prepared, seq: number, retryMs?: number): Promise<Json> {
    try {
      return parseJson(
        await this.lease.drive(`client-${call.family}-intent`, printJson({ seq, ...call.intent() }), retryMs),
      );
    } catch (error) {
      if (hasCode(error, 'unknown_tool')) throw new DrydockError('tool_undeclared', error.message, { run: this.id });
      const { end, openedAt, length } = this.tape;
      const barred =
        end && isIntent(end) && length === openedAt && hasCode(error, 'needs_reconciliation', 'divergence');
      if (!barred) throw error;
      const write = end.kind === 'ToolCallRequested' ? end.payload : undefined;
      const facts = {
        run: this.id,
        seq: end.payload.seq,
        tool: write?.tool,
        key: write?.idempotency_key ?? undefined,
        input: write?.input.text,
      };
      throw new DrydockError(
        'open_intent',
        `The run needs reconciliation: ${describe(end)}, at seq ${facts.seq}, has no recorded outcome.`,
        facts,
      );
    }
  }

  /** A finished call's result is sent until the server has it, or says why it will not. */
  async #complete(call: Prepared, seq: number, report: Report): Promise<Step> {
    const failed = 'failure' in report;
    const value = failed ? failureOutput(report.failure) : toJson(report.value ?? null);
    const drydock = failed && report.retry ? { ...report.extra, retry: true } : report.extra;
    const usage = call.family === 'model' ? (!failed && report.usage) || NO_USAGE : undefined;
    const result = usage
      ? { response: value, usage }
      : failed
        ? { error: { message: report.failure } }
        : { output: value };
    try {
      await this.lease.drive(`client-${call.family}-completion`, printJson({ seq, ...result, drydock }), FOR_EVER);
    } catch (error) {
      // If an earlier try landed and only its answer was lost, the log now holds the result.
      const landed =
        hasCode(error, 'divergence') && member(await this.#postIntent(call, seq, FOR_EVER), 'settled')?.text === 'true';
      if (!landed) throw error;
    }
    this.#unsettled = undefined;
    return this.#step(seq, true, value, usage, drydock && toJson(drydock));
  }

  /** Runs the body. If the lease is lost meanwhile the caller hears at once, and a result that still comes is sent as evidence. */
  #perform(call: Prepared, seq: number, answer: Json): Promise<Step> {
    const { signal: lost } = this.lease;
    const signal = call.signal ? AbortSignal.any([call.signal, lost]) : lost;
    const harmless = call.family === 'model' || stringOf(member(answer, 'effect')) === 'read';
    if (!harmless) this.#unsettled = seq;
    const finished = call
      .perform(answer, seq, signal)
      .then((report) => this.#complete(call, seq, report))
      .catch((error) => {
        if (harmless) this.#thrown = { call, seq, message: messageOf(error) };
        throw error;
      });
    return unlessAborted(finished, lost);
  }

  /** The application has caught a call's error and gone on, so that call is closed as failed. */
  async #closeThrown(next?: Prepared): Promise<void> {
    const seq = this.#unsettled;
    if (seq !== undefined) {
      throw new DrydockError(
        'open_intent',
        `The run needs reconciliation: the write at seq ${seq} has no recorded outcome.`,
        { run: this.id, seq },
      );
    }
    const thrown = this.#thrown;
    this.#thrown = undefined;
    if (!thrown || (next && printJson(next.intent()) === printJson(thrown.call.intent()))) return;
    await this.#complete(thrown.call, thrown.seq, { failure: thrown.message });
  }

  async #callOnce(call: Prepared): Promise<Step> {
    const { tape } = this;
    const recorded = tape.next;
    const onPath = recorded === undefined || call.matches(recorded);
    const completion = recorded && onPath ? tape.at(tape.cursor + 1) : undefined;
    if (completion && isCompletion(completion)) {
      const usage = completion.kind === 'ModelCallCompleted' ? completion.payload.usage : undefined;
      return this.#step(tape.cursor, false, resultOf(completion), usage, completion.payload.drydock);
    }
    if (!onPath && !this.options.onFork) throw this.mismatch(recorded, call.label);

    await this.#catchUp();
    await this.#closeThrown(call);
    call.signal?.throwIfAborted();
    const seq = onPath ? tape.cursor : tape.length;
    const answer = await this.#postIntent(call, seq);
    const at = tape.cursor;
    this.#reported = tape.openedAt;
    tape.pass(seq);
    tape.cursor = seq;
    if (!onPath) {
      tape.forkedAt = at;
      this.options.onFork?.(at);
    }
    return this.#settled(seq, answer) ?? this.#perform(call, seq, answer);
  }

  async #call(call: Prepared): Promise<Step> {
    for (;;) {
      const step = await this.#callOnce(call);
      if (step.performed || step.failure === undefined || !member(step.extra, 'retry')) return step;
    }
  }

  model({ hash, body, extra, signal }: ModelCall, perform: (signal: AbortSignal) => Promise<Report>): Promise<Step> {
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
  ): Promise<Step> {
    const input = toJson(call.input ?? null);
    let made: { call: CurrentCall; report: Report } | undefined;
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
          const current = { run: this.id, seq, tool, effect, key: granted, signal: stop };
          made = { call: current, report: await currentCall.run(current, perform, current) };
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
      const output = 'value' in made.report ? JSON.parse(printJson(made.report.value)) : undefined;
      throw new DrydockError('tool_needs_resolution', `${tool} ran, and its result is not recorded. ${error.message}`, {
        run,
        seq,
        tool,
        key: granted,
        output,
      });
    }
  }

  /** Appends events at the log's end, wherever the cursor is, in one commit. */
  async appendAll(events: readonly { kind: EventKind; payload: object }[]): Promise<unknown[]> {
    await this.#catchUp();
    await this.#closeThrown();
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
