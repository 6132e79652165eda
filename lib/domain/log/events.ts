/** The log's vocabulary. A run is a list of envelopes, numbered from 0 without gaps. */
import type { z } from 'zod';
import { toJson } from '@/lib/json/print';
import { type Json, member, stringOf } from '@/lib/json/value';
import type { PAYLOADS } from './event-schema';

export type EventKind = keyof typeof PAYLOADS;
export type EventOf<Kind extends EventKind> = {
  [K in Kind]: { kind: K; payload: z.output<(typeof PAYLOADS)[K]> };
}[Kind];

/** A stored event of a kind that this version does not know. It is kept, shown raw, and changes nothing. */
export interface UnknownEvent {
  kind: 'Unknown';
  payload: { kind: string; value: Json; drydock?: undefined };
}

export type RunEvent = EventOf<EventKind> | UnknownEvent;
export type HeadEvent = EventOf<'RunStarted' | 'GraphRunStarted'>;
export type Intent = EventOf<'ModelCallRequested' | 'ToolCallRequested'>;
export type Completion = EventOf<'ModelCallCompleted' | 'ToolCallCompleted'>;
export type ToolIntent = EventOf<'ToolCallRequested'>['payload'];
export type Effect = ToolIntent['effect'];
export type Usage = EventOf<'ModelCallCompleted'>['payload']['usage'];

export interface Envelope<Event extends RunEvent = RunEvent> {
  run_id: string;
  seq: number;
  schema_version: number;
  recorded_at: string;
  event: Event;
}

export const SCHEMA_VERSION = 1;

/** The `agent_def_hash` of every run that the LangChain middleware starts. */
export const LANGCHAIN_AGENT = 'sha256:51e608f24d86668fe1ad981d034599c131060a52e3840303358a376822739ef3';
/** The `agent_def_hash` of a run that holds one call of a guarded function. */
export const GUARDED_CALL = 'drydock:guard';

export function isHead(event: RunEvent): event is HeadEvent {
  return event.kind === 'RunStarted' || event.kind === 'GraphRunStarted';
}

export function isIntent(event: RunEvent): event is Intent {
  return event.kind === 'ModelCallRequested' || event.kind === 'ToolCallRequested';
}

export function isCompletion(event: RunEvent): event is Completion {
  return event.kind === 'ModelCallCompleted' || event.kind === 'ToolCallCompleted';
}

export function resultOf(event: Completion): Json {
  return event.kind === 'ModelCallCompleted' ? event.payload.response : event.payload.output;
}

/** The events of one commit are recorded at one time, and printing a date is slow. */
let lastTime = { ms: Number.NaN, text: '' };

/** UTC, with no trailing zeros and no fraction on a whole second. */
export function timestamp(ms: number): string {
  if (ms !== lastTime.ms) lastTime = { ms, text: new Date(ms).toISOString().replace(/\.?0*Z$/, 'Z') };
  return lastTime.text;
}

export const FAILURE_KINDS = ['handler', 'invalid_input', 'output_serialization'] as const;

/** The reserved result that closes a call as failed. */
export function failureOutput(message: string, kind: (typeof FAILURE_KINDS)[number] = 'handler'): Json {
  return toJson({ __salvor_error: { attempts: 1, is_error: true, kind, message } });
}

/** The message of a failed call's result, or undefined if the call succeeded. */
export function failureOf(result: Json): string | undefined {
  if (result.type !== 'object' || result.members.size !== 1) return undefined;
  return stringOf(member(result, '__salvor_error', 'message'));
}

export const NO_USAGE: Usage = { input_tokens: 0, output_tokens: 0 };

/** When a question with a timeout stops waiting for its answer. */
export function answerByOf({ drydock }: EventOf<'Suspended'>['payload']): number | undefined {
  return Date.parse(stringOf(member(drydock, 'answer_by')) ?? '') || undefined;
}

/** Whether it ends a question that nobody answered in time. */
export function isTimedOut({ drydock }: EventOf<'Resumed'>['payload']): boolean {
  return member(drydock, 'timed_out') !== undefined;
}
