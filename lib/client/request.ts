/**
 * The browser's one way to `/api`. A request is sent once, at once, and every failure is an `ApiError` with a message
 * fit to show. Payloads travel as JSON text inside strings, so parsing an answer rounds nothing.
 */

import { withBase } from '@/lib/api/base-path';
import type { Postable, Readable } from '@/lib/api/client';
import type { ErrorBody } from '@/lib/api/errors';
import type { Problem } from '@/lib/domain/refusal';
import { withPathWords } from '@/lib/json/path';

/** `offline`: nothing was sent. `unreachable`: no answer came, so the server may or may not have acted. */
export type ApiErrorCode = ErrorBody['error']['code'] | 'offline' | 'unreachable';

export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    readonly code: ApiErrorCode,
    message: string,
    readonly details?: ErrorBody['error']['details'],
  ) {
    super(withPathWords(message));
  }

  get problems(): Problem[] {
    return this.details?.problems ?? [];
  }
}

/** A read that hangs would leave old data on screen with no warning. */
const READ_TIMEOUT_MS = 20_000;

export async function errorOf(response: Response): Promise<ApiError> {
  const { error } = ((await response.json().catch(() => null)) ?? {}) as Partial<ErrorBody>;
  return error?.message
    ? new ApiError(error.code, error.message, error.details)
    : new ApiError('unreachable', `Drydock did not answer (HTTP ${response.status}).`);
}

/** For a request that is safe to send again. Giving up frees its button. */
export const ACTION_TIMEOUT_MS = 30_000;

/** It checks no types. Use `get` or `post` wherever the route is known. */
export async function request<Answer>(
  verb: string,
  path: string,
  body?: unknown,
  timeoutMs = verb === 'GET' ? READ_TIMEOUT_MS : undefined,
): Promise<Answer> {
  try {
    if (verb !== 'GET' && !navigator.onLine) throw new ApiError('offline', 'Not sent: you are offline.');
    const content =
      body === undefined ? {} : { headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
    const limit = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs);
    const response = await fetch(withBase(path), { method: verb, signal: limit, ...content });
    if (!response.ok) throw await errorOf(response);
    return (response.status === 204 ? undefined : await response.json()) as Answer;
  } catch (error) {
    if (error instanceof ApiError) throw error;
    throw new ApiError('unreachable', 'Drydock could not be reached.');
  }
}

export const get = <Answer>(path: Readable<Answer>): Promise<Answer> => request('GET', path);

export function post<Body, Answer>(
  path: Postable<Body, Answer>,
  ...[body]: NoInfer<undefined extends Body ? [] : [Body]>
): Promise<Answer> {
  return request('POST', path, body);
}
