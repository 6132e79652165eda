/**
 * The browser's one way to `/api`. A request is sent once, at once, and every failure is an `ApiError` with a message
 * fit to show. Payloads travel as JSON text inside strings, so parsing an answer rounds nothing.
 */
import { withBase } from '@/lib/api/base-path';
import type { ErrorBody } from '@/lib/api/errors';
import type { Problem } from '@/lib/domain/refusal';

/** `offline`: nothing was sent. `unreachable`: no answer came, so the server may or may not have acted. */
export type ApiErrorCode = ErrorBody['error']['code'] | 'offline' | 'unreachable';

export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    readonly code: ApiErrorCode,
    message: string,
    readonly details?: ErrorBody['error']['details'],
  ) {
    super(message);
  }

  get problems(): Problem[] {
    return this.details?.problems ?? [];
  }
}

export interface RequestOptions {
  /** POST when there is a body, otherwise GET. */
  method?: 'GET' | 'POST' | 'PATCH' | 'PUT' | 'DELETE';
  body?: unknown;
  signal?: AbortSignal;
}

/** A read that hangs would leave old data on screen with no warning. */
const READ_TIMEOUT_MS = 20_000;

export async function errorOf(response: Response): Promise<ApiError> {
  const { error } = ((await response.json().catch(() => null)) ?? {}) as Partial<ErrorBody>;
  return error?.message
    ? new ApiError(error.code, error.message, error.details)
    : new ApiError('unreachable', `Drydock did not answer (HTTP ${response.status}).`);
}

/** `path` starts with `/api/`. */
export async function request<Answer>(path: string, { method, body, signal }: RequestOptions = {}): Promise<Answer> {
  const verb = method ?? (body === undefined ? 'GET' : 'POST');
  try {
    if (verb !== 'GET' && !navigator.onLine) throw new ApiError('offline', 'Not sent: you are offline.');
    const content =
      body === undefined ? {} : { headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
    const limit = verb === 'GET' ? AbortSignal.timeout(READ_TIMEOUT_MS) : undefined;
    const response = await fetch(withBase(path), { method: verb, signal: signal ?? limit, ...content });
    if (!response.ok) throw await errorOf(response);
    return (response.status === 204 ? undefined : await response.json()) as Answer;
  } catch (error) {
    if (error instanceof ApiError || signal?.aborted) throw error;
    throw new ApiError('unreachable', 'Drydock could not be reached.');
  }
}
