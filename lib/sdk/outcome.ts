/**
 * What a tool's ending shows about its write. Every adapter comes through here. A write that returns is done. One that
 * throws `Declined` did not happen. After anything else nobody knows, and the server keeps it open.
 */
import { toJson } from '@/lib/json/print';
import { type Json, member, stringOf } from '@/lib/json/value';
import { type CallResult, type CurrentCall, currentCall, type Report } from './calls';
import { DrydockError, hasCode, messageOf } from './errors';
import { decode, encode } from './values';

const BRAND = Symbol.for('drydock.declined');

/** Throw it from a tool when the provider has said no, and so nothing has happened. The write may then be made again. */
export class Declined extends Error {
  override readonly name: string = 'Declined';
  readonly [BRAND] = true;
}

/** By its brand, because an application may load two copies of the SDK. */
export const isDeclined = (error: unknown): error is Declined => error instanceof Error && BRAND in error;

/** By the call whose body they are thrown into. That call may have paid before, so one that escapes it is not its own decline. */
const innerDeclines = new WeakMap<Error, CurrentCall>();

function passOutward<Thrown>(error: Thrown): Thrown {
  const outer = currentCall.getStore();
  if (outer && isDeclined(error)) innerDeclines.set(error, outer);
  return error;
}

/** The tool has returned, and what it returned cannot be recorded. */
export class Unrecordable extends Error {}

/** For turning a tool's result into what is recorded, so that an error in doing so is not taken for the tool's own. */
export function recordable<Value>(convert: () => Value): Value {
  try {
    return convert();
  } catch (cause) {
    throw new Unrecordable(`The tool returned a result that cannot be recorded: ${messageOf(cause).split('\n')[0]}`, {
      cause,
    });
  }
}

export function reportUnrecordable(message: string): Report {
  return { failure: message, kind: 'output_serialization', extra: { outcome: 'unknown', resend: false } };
}

/** The report with its value as JSON, and a note of whatever JSON has no word for. */
export function encoded(report: Extract<Report, { value: unknown }>): Report {
  const { json, kinds } = encode(report.value);
  return { ...report, value: json, extra: kinds ? { ...report.extra, kinds } : report.extra };
}

/** A recorded failure as the error that the tool threw, so that code which reads its name and words does as it did before. */
export function replayedError(run: string, tool: string, { seq, failure, extra }: CallResult): Error {
  const message = `${tool} is recorded as failed at seq ${seq}: ${failure}`;
  const cause = new DrydockError('tool_failed', message, { run, seq, tool });
  const name = stringOf(member(extra, 'error_name')) ?? 'Error';
  const declined = stringOf(member(extra, 'outcome')) === 'declined';
  return passOutward(Object.assign(new (declined ? Declined : Error)(failure, { cause }), { name }));
}

export interface Ending {
  report: Report;
  /** What the body threw, if it did. */
  thrown?: unknown;
}

/**
 * Runs a tool's body, and says what to report. An error of a read or an idempotent call is thrown on, since such a call
 * can simply be made again. The server has the last word on a failure, because it holds the `declined` patterns.
 */
export async function runBody(call: CurrentCall, body: (call: CurrentCall) => Promise<Report>): Promise<Ending> {
  let keyWasRead = false;
  const watched: CurrentCall = {
    ...call,
    get key() {
      keyWasRead = true;
      return call.key;
    },
    get uuid() {
      keyWasRead = true;
      return call.uuid;
    },
  };
  let report: Report;
  let thrown: unknown;
  try {
    const given = await body(watched);
    report = 'failure' in given ? given : recordable(() => encoded(given));
  } catch (error) {
    if (call.effect !== 'write' && !isDeclined(error)) throw error;
    if (error instanceof Unrecordable) return { report: reportUnrecordable(error.message), thrown: error.cause };
    const declined = isDeclined(error) && !(call.effect === 'write' && innerDeclines.get(error) === watched);
    thrown = passOutward(error);
    report = { failure: messageOf(error), declined, extra: { error_name: (error as Error)?.name } };
  }
  if (!('failure' in report) || call.effect === 'read') return { report, thrown };
  const outcome = (report.declined ?? report.retry) ? 'declined' : 'unknown';
  // A provider that was never given the key cannot tell a second try from a new write.
  const resend = outcome === 'unknown' && !keyWasRead ? false : undefined;
  return { report: { ...report, extra: { ...report.extra, outcome, resend } }, thrown };
}

export type Made = Ending & { call: CurrentCall };

/** If `error` is the server's refusal to record how a write ended, an error that says so. Otherwise `error` itself. */
export function explainRefusal(error: unknown, { call, report, thrown }: Made, input: Json): unknown {
  const { run, seq, tool, key, effect } = call;
  if (effect === 'read' || !hasCode(error, 'client_completion_refused', 'bad_request', 'payload_too_large'))
    return error;
  const output = 'value' in report ? decode(toJson(report.value)) : undefined;
  const what =
    'value' in report
      ? `${tool} ran, and its result is not recorded.`
      : `${tool} ended with an error: ${report.failure.replace(/\.$/, '')}.`;
  const facts = { run, seq, tool, key, input: input.text, output, cause: error.facts.cause };
  return new DrydockError('tool_needs_resolution', `${what} ${error.message}`, facts, { cause: thrown });
}
