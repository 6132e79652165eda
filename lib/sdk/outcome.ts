/**
 * What a tool's ending shows about its write. Every adapter comes through here. A write that returns is done. One that
 * throws `Declined` did not happen. After anything else nobody knows, and the server keeps it open.
 */
import { toJson } from '@/lib/json/print';
import type { CurrentCall, Report } from './calls';
import { messageOf } from './errors';

const BRAND = Symbol.for('drydock.declined');

/** Throw it from a tool when the provider has said no, and so nothing has happened. The write may then be made again. */
export class Declined extends Error {
  override readonly name: string = 'Declined';
  readonly [BRAND] = true;
}

/** By its brand, because an application may load two copies of the SDK. */
export const isDeclined = (error: unknown): error is Declined => error instanceof Error && BRAND in error;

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
    report = 'failure' in given ? given : { ...given, value: recordable(() => toJson(given.value ?? null)) };
  } catch (error) {
    if (call.effect !== 'write' && !isDeclined(error)) throw error;
    if (error instanceof Unrecordable) return { report: reportUnrecordable(error.message), thrown: error.cause };
    thrown = error;
    report = { failure: messageOf(error), declined: isDeclined(error), extra: { error_name: (error as Error)?.name } };
  }
  if (!('failure' in report) || call.effect === 'read') return { report, thrown };
  const outcome = (report.declined ?? report.retry) ? 'declined' : 'unknown';
  // A provider that was never given the key cannot tell a second try from a new write.
  const resend = outcome === 'unknown' && !keyWasRead ? false : undefined;
  return { report: { ...report, extra: { ...report.extra, outcome, resend } }, thrown };
}
