/** What an invoke was given. The server keeps it until the turn is answered, so that a worker can invoke the thread again. */
import { isDeepStrictEqual } from 'node:util';
import type { KeptInvoke } from '@/lib/api/driving/sdk';
import { LIMITS } from '@/lib/domain/limits';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { parseJson } from '@/lib/json/parse';
import { printJson } from '@/lib/json/print';
import { type Json, member } from '@/lib/json/value';
import type { Extra } from '@/lib/sdk/calls';
import { Client } from '@/lib/sdk/client';
import { DrydockError } from '@/lib/sdk/errors';
import { runIdForThread } from '@/lib/sdk/run-names';
import { asRecorded, decode, encode } from '@/lib/sdk/values';

/** Empty if it cannot be kept, which must not stop the invoke. */
export function printGiven(given: unknown): string {
  const text = unlessThrown(() => printJson(encode(given))) ?? '';
  return Buffer.byteLength(JSON.stringify(text)) <= LIMITS.keptInvokeBytes ? text : '';
}

/** The fields that are plain data. A connection or a function cannot be kept, and is the worker's to supply. */
export function dataIn(fields: unknown): Extra | undefined {
  if (typeof fields !== 'object' || fields === null) return undefined;
  const isData = ([, value]: [string, unknown]): unknown =>
    unlessThrown(() => isDeepStrictEqual(asRecorded(value), value));
  return Object.fromEntries(Object.entries(fields).filter(isData));
}

export interface Unfinished<Given> {
  /** Undefined if the invoke reached no tool call, or was given too much to keep. */
  given?: Given;
  /** What the adapter recorded beside the thread's latest tool call or question. */
  place: Extra;
  /** A person's answer to that question. */
  answer?: { value: unknown };
}

export async function unfinishedInvoke<Given>(thread: string, client = new Client()): Promise<Unfinished<Given>> {
  const kept: KeptInvoke = JSON.parse(await client.send(`/api/runs/${runIdForThread(thread)}/kept-invoke`));
  const given = kept.given ? parseJson(kept.given) : undefined;
  return {
    given: given && (decode(member(given, 'json') as Json, member(given, 'kinds')) as Given),
    place: JSON.parse(kept.place ?? '{}'),
    answer: kept.answer === undefined ? undefined : { value: decode(parseJson(kept.answer)) },
  };
}

export function nothingKept(thread: string): DrydockError {
  const why = 'Its last invoke was answered, stopped before its first tool call, or was given more than 4 MB';
  return new DrydockError('nothing_to_invoke', `Nothing is kept to invoke thread ${thread} with. ${why}.`);
}
