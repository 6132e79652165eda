/** Every way that the SDK stops a run, as one class with a `code` to branch on. */
import type { RefusalCode } from '@/lib/domain/refusal';

export type ErrorCode =
  | RefusalCode
  /** No answer came from the server, in all the time allowed for retries. */
  | 'unreachable'
  | 'internal'
  | 'not_configured'
  /** Someone else has opened or resolved the run. */
  | 'lease_lost'
  /** A write ran, and only a person may record its result. */
  | 'tool_needs_resolution'
  /** An earlier attempt left a call that this one may not pass. */
  | 'open_intent'
  /** The call at this position is recorded as failed. */
  | 'tool_failed'
  | 'model_failed'
  | 'tool_undeclared'
  | 'thread_id_missing'
  | 'thread_finished'
  | 'thread_abandoned'
  | 'thread_never_invoked'
  | 'bad_agent'
  /** A workflow, a loop or a role is defined wrongly. */
  | 'bad_definition';

export interface ErrorFacts {
  run?: string;
  seq?: number;
  tool?: string;
  key?: string;
  input?: unknown;
  /** What a write returned, when the log would not take it. */
  output?: unknown;
  lapsesInSeconds?: number;
  /** Why the server would not open the run. */
  cause?: string;
  /** What differs between the log and the code, without any payload. */
  mismatch?: string;
}

const BRAND = Symbol.for('drydock.error');

export class DrydockError extends Error {
  override readonly name = 'DrydockError';
  readonly [BRAND] = true;

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly facts: ErrorFacts = {},
  ) {
    super(message);
  }
}

/** The SDK's error inside whatever a framework has wrapped it in, or undefined if `error` is the application's own. */
export function drydockError(error: unknown): DrydockError | undefined {
  if (!(error instanceof Error)) return undefined;
  if (BRAND in error) return error as DrydockError;
  const inner = error instanceof AggregateError ? error.errors : [error.cause];
  return inner.map(drydockError).find(Boolean);
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is DrydockError {
  return error instanceof DrydockError && codes.includes(error.code);
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
