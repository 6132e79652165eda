/** What a recorder is asked to record, and what it gives back. */
import { AsyncLocalStorage } from 'node:async_hooks';
import type { Effect, Usage } from '@/lib/domain/log/events';
import type { Json } from '@/lib/json/value';

/** Ordinary data, stored under `drydock` on an event. Any `Json` in it is kept as written. */
export type Extra = Record<string, unknown>;

export interface ModelCall {
  /** Equal for equal requests. */
  hash: string;
  /** The whole request, asked for only when prompts are recorded. */
  body?: () => unknown;
  extra?: Extra;
  signal?: AbortSignal;
}

/** For a tool that the operator has not declared. A write parks on a crash unless `on_crash` says otherwise. */
export interface Declaration {
  effect: Effect;
  on_crash?: 'retry' | 'park';
  output_schema?: unknown;
  /** The input fields that make two calls the same write. */
  identity?: readonly string[];
  /** Regular expressions for the errors that mean the provider said no. */
  declined?: readonly string[];
  on_repeat?: 'hold' | 'allow';
}

export interface ToolCall {
  name: string;
  input: unknown;
  /** The model's id for the call. */
  callId?: string;
  /** Identifies the write across all runs. */
  key?: string;
  declaration?: Declaration;
  extra?: Extra;
  signal?: AbortSignal;
}

/** What an invoke was given, for the server to keep. It goes with the next tool call or question, which clears `print`. */
export interface Given {
  print?: () => string;
}

/** What a body can know about the call that it is making. */
export interface CurrentCall {
  run: string;
  /** The same run or, if that one was started from a tool, the run that began it all. */
  outermost: string;
  seq: number;
  tool: string;
  effect: Effect;
  /** Give it to the provider as its idempotency key. It is the same on every try of this call. */
  key: string;
  /** The same key as a UUID, for a provider that limits a key's length or form. */
  uuid: string;
  /** Aborted when the run is no longer this process's to drive. */
  signal: AbortSignal;
}

/** A body returns one of these. A write that throws is reported as a failure, and any other call that throws stays open. */
export type Report<Value = unknown> =
  | { value: Value; usage?: Usage; extra?: Extra }
  /**
   * A write's failure is recorded only if it is `declined`, which says that nothing happened. With `retry`, which says so
   * too, the call is made again when an attempt next reaches it. `cause` is the error behind it.
   */
  | {
      failure: string;
      declined?: boolean;
      retry?: boolean;
      kind?: 'output_serialization';
      extra?: Extra;
      cause?: unknown;
    };

/** In the shape that Salvor's middleware uses. */
export type Marker =
  | { replayed: true; seq: number; run: string }
  | { live: true; seq: number; run: string }
  | { forked: { at: number; run: string } };

export interface CallResult<Value = unknown> {
  seq: number;
  marker: Marker;
  /** The body ran just now. */
  performed: boolean;
  /** What the body returned, as the log holds it. It is undefined if the call failed. */
  readonly value: Value;
  /** The same as a syntax tree, which keeps every digit of a number. */
  json: Json;
  /** Its message, if the call failed. */
  failure: string | undefined;
  usage: Usage | undefined;
  extra: Json | undefined;
}

export const currentCall = new AsyncLocalStorage<CurrentCall>();

/** Inside a recorded tool's body, the call that it is making. */
export function currentToolCall(): CurrentCall | undefined {
  return currentCall.getStore();
}
