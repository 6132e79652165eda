/** An event's content, as opposed to its place in the run. Masking and erasure both go by this. */
import { toJson } from '@/lib/json/print';
import { type Json, member } from '@/lib/json/value';
import { fieldsOf } from './event-kinds';
import { failureOf, failureOutput } from './events';

/** The payload's members that are content. A key that is only a hash says nothing, and so is not. */
export function contentOf(envelope: Json): ReturnType<typeof fieldsOf> {
  return fieldsOf(envelope).filter(
    ([field, value, { content }]) => content && !(field === 'idempotency_key' && /^(null$|"sha256:)/.test(value.text)),
  );
}

/** The envelope's five fields, with these members of its payload replaced or, for undefined, left out. */
export function withContent(envelope: Json, changes: [string, unknown][]): object {
  const payload = member(envelope, 'event', 'payload');
  const frame = ['run_id', 'seq', 'schema_version', 'recorded_at'].map((key) => [key, member(envelope, key)]);
  const members = new Map<string, unknown>([...(payload?.type === 'object' ? payload.members : []), ...changes]);
  return { ...Object.fromEntries(frame), event: { kind: member(envelope, 'event', 'kind'), payload: members } };
}

export const ERASED = '[erased]';

/** What is left of an erased event. It still reads as an event of its kind, so the run's shape and state remain. */
export function erasedEnvelope(envelope: Json): Json {
  const marker = (value: Json): unknown => (failureOf(value) === undefined ? ERASED : failureOutput(ERASED));
  const changes = contentOf(envelope).map(([field, value, { dropped }]): [string, unknown] => [
    field,
    dropped ? undefined : marker(value),
  ]);
  return toJson({ ...withContent(envelope, changes), erased: true });
}
