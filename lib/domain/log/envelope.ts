/** Envelopes from JSON. Unknown keys are dropped from what is read; stored text is never rewritten from it. */
import type { z } from 'zod';
import { badRequest } from '@/lib/domain/refusal';
import { parseJson } from '@/lib/json/parse';
import { readTyped } from '@/lib/json/typed';
import type { Json } from '@/lib/json/value';
import { envelopeFrame, PAYLOADS } from './event-schema';
import type { Envelope, EventKind, RunEvent } from './events';

/** Reads `value`, found at `path` of `subject`, or refuses it with the name of each bad field. */
export function readFields<Schema extends z.ZodType>(
  schema: Schema,
  value: Json,
  subject: string,
  path?: PropertyKey[],
): z.output<Schema> {
  const read = readTyped(schema, value, path);
  if (read.problems) throw badRequest(`${subject} is not valid`, read.problems);
  return read.data;
}

export function readEnvelope(value: Json, path: PropertyKey[] = []): Envelope {
  const frame = readFields(envelopeFrame, value, 'An event', path);
  const { kind, payload } = frame.event;
  if (!Object.hasOwn(PAYLOADS, kind))
    return { ...frame, event: { kind: 'Unknown', payload: { kind, value: payload } } };
  const fields = readFields(PAYLOADS[kind as EventKind], payload, `A ${kind} event`, [...path, 'event', 'payload']);
  return { ...frame, event: { kind, payload: fields } as RunEvent };
}

export function parseEnvelope(text: string): Envelope {
  return readEnvelope(parseJson(text));
}
