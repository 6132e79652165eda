/**
 * Which parts of an event are its content, as opposed to its place in the run. Masking and erasure both go by this, and
 * both count a key that they do not know as content.
 */
import { toJson } from '@/lib/json/print';
import { type Json, member, stringOf } from '@/lib/json/value';
import { PAYLOADS } from './event-schema';
import { failureOf, failureOutput } from './events';

const STRUCTURE = new Set(
  `seq tool effect usage performed_by driven_by settled_by caller settled_caller request_hash agent_def_hash graph_hash
   deduplicated_from unresolved_write forked_from now wake_at value budget observed kind node child_run index winner_index`.split(
    /\s+/,
  ),
);

/** The payload's members that are content. */
export function contentOf(envelope: Json): [field: string, value: Json][] {
  const payload = member(envelope, 'event', 'payload');
  const known = Object.hasOwn(PAYLOADS, stringOf(member(envelope, 'event', 'kind')) ?? '');
  const isHashedKey = (field: string, value: Json): boolean =>
    field === 'idempotency_key' && /^(null$|"sha256:)/.test(value.text);
  const members = payload?.type === 'object' ? [...payload.members] : [];
  return members.filter(([field, value]) => !known || !(STRUCTURE.has(field) || isHashedKey(field, value)));
}

/** The envelope's five fields, with these members of its payload replaced or, for undefined, left out. */
export function withContent(envelope: Json, changes: [string, unknown][]): object {
  const payload = member(envelope, 'event', 'payload');
  const frame = ['run_id', 'seq', 'schema_version', 'recorded_at'].map((key) => [key, member(envelope, key)]);
  const members = new Map<string, unknown>([...(payload?.type === 'object' ? payload.members : []), ...changes]);
  return { ...Object.fromEntries(frame), event: { kind: member(envelope, 'event', 'kind'), payload: members } };
}

export const ERASED = '[erased]';
const OPTIONAL = ['labels', 'request_body', 'drydock'];

/** What is left of an erased event. It still reads as an event of its kind, so the run's shape and state remain. */
export function erasedEnvelope(envelope: Json): Json {
  const remains = (field: string, value: Json): unknown =>
    OPTIONAL.includes(field) ? undefined : failureOf(value) === undefined ? ERASED : failureOutput(ERASED);
  const changes = contentOf(envelope).map(([field, value]): [string, unknown] => [field, remains(field, value)]);
  return toJson({ ...withContent(envelope, changes), erased: true });
}
