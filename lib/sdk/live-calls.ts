/** The calls that an attempt really makes: the intent, then the body, then the result. At most one is open. */
import { failureOf, failureOutput, isIntent, NO_USAGE, type RunEvent, type Usage } from '@/lib/domain/log/events';
import { parseJson } from '@/lib/json/parse';
import { printJson, toJson } from '@/lib/json/print';
import { type Json, member, stringOf } from '@/lib/json/value';
import { unlessAborted } from './abort';
import type { CallResult, Given, Marker, Report } from './calls';
import { DrydockError, drydockError, hasCode, isStoppedAtCase, messageOf } from './errors';
import type { Lease } from './lease';
import { reportUnrecordable } from './outcome';
import type { SentPrompt } from './prompts';
import type { Tape } from './tape';
import { decode } from './values';

/** A call of either family, ready to send. */
export interface Prepared {
  family: 'model' | 'tool';
  label: string;
  intent(): Record<string, unknown>;
  /** Of a model call whose prompt is recorded. */
  prompt?(): SentPrompt;
  /** Of a call that changes nothing, and that the server will let be made: the go-ahead that it would give. */
  foreseenAnswer?(seq: number): Json;
  /** Whether the server will record this report. */
  willAccept(report: Report): boolean;
  /** The error for a report that it did not record after all. */
  explain?(error: unknown): unknown;
  matches(event: RunEvent): boolean;
  /** It matches, and the model's id shows it to be that very call. */
  isSameCall?(event: RunEvent): boolean;
  perform(answer: Json, seq: number, signal: AbortSignal): Promise<Report>;
  signal: AbortSignal | undefined;
}

const FOR_EVER = Number.POSITIVE_INFINITY;
/** Under a very short lease, a loaded server could otherwise never answer in time. */
const ALWAYS_FRESH_MS = 1000;
/** A body of this many characters is within the server's limits on bytes and on values. */
const SURELY_SMALL = 900_000;

function isHarmless({ family }: Prepared, answer: Json): boolean {
  return family === 'model' || stringOf(member(answer, 'effect')) === 'read';
}

export function nameOf(event: RunEvent): string {
  if (event.kind === 'ToolCallRequested') return `a call to ${event.payload.tool}`;
  if (event.kind === 'NodeEntered') return `the start of ${event.payload.node}`;
  return event.kind === 'ModelCallRequested' ? 'a model request' : event.kind;
}

export class LiveCalls {
  /** A write of this attempt's with no recorded outcome. Whatever catches its error, the attempt goes no further. */
  #unsettled: { seq: number; call: Prepared; refusal?: DrydockError } | undefined;
  /** This attempt's own call whose body threw. It is open in the log, and changed nothing. */
  #thrown: { call: Prepared; seq: number; error: unknown } | undefined;
  /** A run inside one of this attempt's calls is waiting for a person. It may have paid, so nothing goes on without it. */
  #innerStop: DrydockError | undefined;
  /** A write's result may not be on disk yet. A crash in the next call would then lose it, so that call waits. */
  #resultInTransit = false;

  constructor(
    private readonly lease: Lease,
    private readonly tape: Tape,
    private readonly given: Given = {},
  ) {}

  step(seq: number, performed: boolean, json: Json, usage: Usage | undefined, extra: Json | undefined): CallResult {
    const { forkedAt: at } = this.tape;
    const place = { seq, run: this.lease.runId };
    const marker: Marker = !performed
      ? { replayed: true, ...place }
      : at
        ? { forked: { at, run: this.lease.runId } }
        : { live: true, ...place };
    this.tape.pass(seq + 1);
    const failure = failureOf(json);
    return {
      seq,
      marker,
      performed,
      get value() {
        return failure === undefined ? decode(json, member(extra, 'kinds')) : undefined;
      },
      json,
      failure,
      usage,
      extra,
    };
  }

  settled(seq: number, answer: Json): CallResult | undefined {
    const value = member(answer, 'output') ?? member(answer, 'response');
    const usage = member(answer, 'usage');
    return value && this.step(seq, false, value, usage && JSON.parse(usage.text), member(answer, 'drydock'));
  }

  async #postIntent(call: Prepared, seq: number, intent: object): Promise<Json> {
    try {
      const answer = parseJson(await this.lease.send(`client-${call.family}-intent`, printJson(intent)));
      this.#resultInTransit = false;
      this.lease.mayRunAhead ||= member(answer, 'ahead') !== undefined;
      return answer;
    } catch (error) {
      if (hasCode(error, 'unknown_tool'))
        throw new DrydockError('tool_undeclared', error.message, { run: this.lease.runId });
      const { end, openedAt, length } = this.tape;
      if (hasCode(error, 'needs_reconciliation', 'divergence') && error.facts.cause === 'held') {
        const at = error.code === 'divergence' ? length - 1 : seq;
        const message = `The write at seq ${at} of run ${this.lease.runId} has not been sent. It is held in the inbox until a person decides about it.`;
        const refusal = new DrydockError('write_held', message, { run: this.lease.runId, seq: at });
        this.#unsettled = { seq: at, call, refusal };
        throw refusal;
      }
      if (hasCode(error, 'needs_reconciliation') && error.facts.cause === 'asked') {
        this.#unsettled = { seq, call };
        const message = `At seq ${seq} of run ${this.lease.runId}, ${call.label} was not made, and a person has been asked about it.`;
        throw new DrydockError('open_intent', message, { run: this.lease.runId, seq });
      }
      const barred =
        end && isIntent(end) && length === openedAt && hasCode(error, 'needs_reconciliation', 'divergence');
      if (!barred) throw error;
      const write = end.kind === 'ToolCallRequested' ? end.payload : undefined;
      const facts = {
        run: this.lease.runId,
        seq: end.payload.seq,
        tool: write?.tool,
        key: write?.idempotency_key ?? undefined,
        input: write?.input.text,
      };
      throw new DrydockError(
        'open_intent',
        `An earlier ${write ? `call to ${write.tool}` : 'model request'} has no recorded outcome. A person must resolve run ${facts.run}.`,
        facts,
      );
    }
  }

  /** Records the intent, and gives the answer. A new read or model call does not wait for one that can be foreseen. */
  async begin(call: Prepared, seq: number, place: 'recorded' | 'next' | 'fork'): Promise<Json> {
    const prompt = place === 'recorded' ? undefined : call.prompt?.();
    const given = call.family === 'tool' ? this.given.print?.() : undefined;
    const intent = { seq, ...call.intent(), ...prompt?.fields, given };
    const mayRunAhead =
      place === 'next' && this.lease.mayRunAhead && !this.#resultInTransit && (prompt?.characters ?? 0) <= SURELY_SMALL;
    const answer =
      (mayRunAhead && (await this.#runAhead(call, seq, intent))) || (await this.#goAhead(call, seq, intent));
    prompt?.recorded();
    if (given !== undefined) this.given.print = undefined;
    return answer;
  }

  async #runAhead(call: Prepared, seq: number, intent: object): Promise<Json | undefined> {
    const answer = call.foreseenAnswer?.(seq);
    const body = answer && printJson({ ...intent, ahead: true });
    if (!body || body.length > SURELY_SMALL) return undefined;
    this.lease.sendLater(`client-${call.family}-intent`, body);
    await this.lease.backlog();
    return answer;
  }

  /**
   * A go-ahead for a write is good only while the lease is: one that was held up on its way may be for a write that a person
   * has since been asked about, so the server is asked again.
   */
  async #goAhead(call: Prepared, seq: number, intent: object): Promise<Json> {
    for (;;) {
      const askedAt = performance.now();
      const answer = await this.#postIntent(call, seq, intent);
      const fresh = performance.now() - askedAt < Math.max(this.lease.ms / 2, ALWAYS_FRESH_MS);
      if (fresh || isHarmless(call, answer) || member(answer, 'settled')?.text === 'true') return answer;
    }
  }

  /** A finished call's result is sent until the server has it, or says why it will not. One that it will take is not waited for. */
  async #complete(call: Prepared, seq: number, report: Report): Promise<CallResult> {
    const failed = 'failure' in report;
    const value = failed ? failureOutput(report.failure, report.kind) : toJson(report.value ?? null);
    const drydock = failed && report.retry ? { ...report.extra, retry: true } : report.extra;
    const usage = call.family === 'model' ? (!failed && report.usage) || NO_USAGE : undefined;
    const result = usage
      ? { response: value, usage }
      : failed
        ? { error: { message: report.failure, kind: report.kind } }
        : { output: value };
    const [name, body] = [`client-${call.family}-completion`, printJson({ seq, ...result, drydock })] as const;
    try {
      if (body.length <= SURELY_SMALL && !this.lease.signal.aborted && call.willAccept(report)) {
        this.lease.sendLater(name, body, FOR_EVER, call.explain);
        this.#resultInTransit ||= this.#unsettled !== undefined;
      } else await this.lease.send(name, body, FOR_EVER);
    } catch (error) {
      if (this.#unsettled && hasCode(error, 'client_completion_refused')) this.#unsettled.refusal = error;
      // The server never read this report, so it must be told that the write has returned.
      if (this.#unsettled && !failed && hasCode(error, 'payload_too_large', 'bad_request')) {
        await this.#complete(call, seq, reportUnrecordable(`Its result was refused: ${error.message}`)).catch(() => {});
      }
      throw error;
    }
    this.#unsettled = undefined;
    return this.step(seq, true, value, usage, drydock && toJson(drydock));
  }

  /** Runs the body. If the lease is lost meanwhile the caller hears at once, and a result that still comes is sent as evidence. */
  perform(call: Prepared, seq: number, answer: Json): Promise<CallResult> {
    const { signal: lost } = this.lease;
    const signal = call.signal ? AbortSignal.any([call.signal, lost]) : lost;
    const harmless = isHarmless(call, answer);
    this.#unsettled = harmless ? undefined : { seq, call };
    const finished = call
      .perform(answer, seq, signal)
      .then((report) => {
        if ('failure' in report) this.#noteInnerStop(report.cause);
        return this.#complete(call, seq, report);
      })
      .catch((error) => {
        this.#noteInnerStop(error);
        if (harmless) this.#thrown = { call, seq, error };
        throw error;
      });
    return unlessAborted(finished, lost);
  }

  #noteInnerStop(error: unknown): void {
    const inner = drydockError(error);
    if (isStoppedAtCase(inner) && inner.facts.run !== this.lease.runId) this.#innerStop = inner;
  }

  /** The application has caught a call's error and gone on, so that call is closed as failed. */
  async closeThrown(next?: Prepared): Promise<void> {
    const isAgain = (call: Prepared): boolean =>
      next !== undefined && printJson(next.intent()) === printJson(call.intent());
    if (this.#innerStop) throw this.#innerStop;
    if (this.#unsettled) {
      const { seq, call, refusal } = this.#unsettled;
      // The server has said that this very write may be sent again under its key.
      if (refusal?.facts.cause === 'open_call' && isAgain(call)) return;
      if (refusal?.code === 'write_held') throw refusal;
      throw new DrydockError(
        'open_intent',
        `The write at seq ${seq} has no recorded outcome. A person must resolve run ${this.lease.runId}.`,
        { run: this.lease.runId, seq },
      );
    }
    const thrown = this.#thrown;
    this.#thrown = undefined;
    if (!thrown || isAgain(thrown.call)) return;
    const extra = { error_name: (thrown.error as Error | undefined)?.name };
    await this.#complete(thrown.call, thrown.seq, { failure: messageOf(thrown.error), extra });
  }
}
