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
  /** A write ran, and its outcome is not recorded. */
  | 'tool_needs_resolution'
  /** A write has not been sent, because it resembles an earlier one. A person decides. */
  | 'write_held'
  /** An earlier attempt left a call that this one may not pass. */
  | 'open_intent'
  /** The call at this position is recorded as failed. */
  | 'tool_failed'
  | 'model_failed'
  | 'tool_undeclared'
  /** The thread has asked a person a question, and has no answer yet. */
  | 'awaiting_answer'
  /** `invokeAgain` found no unanswered invoke. */
  | 'nothing_to_invoke'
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
  /** Why the run cannot go on, in the server's word for it. */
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
    options?: ErrorOptions,
  ) {
    super(message, options);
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

/** Whether the run has stopped at a call or a wait that its own state shows, so that the inbox or a worker takes it from there. */
export function isStoppedAtCase(error: unknown): error is DrydockError {
  return hasCode(
    error,
    'open_intent',
    'tool_needs_resolution',
    'write_held',
    'needs_reconciliation',
    'awaiting_answer',
  );
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
