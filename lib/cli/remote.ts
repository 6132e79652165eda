/** How a command reaches a running server. */

import { withQuery } from '@/lib/api/base-path';
import type { ErrorBody } from '@/lib/api/errors';
import { Refusal, type RefusalCode } from '@/lib/domain/refusal';

export interface Remote {
  url: string;
  token: string;
}

/** There is no server to ask, as opposed to one that said no. */
export class NoServer extends Error {
  override readonly name = 'NoServer';
}

export const DEFAULT_URL = 'http://127.0.0.1:8080';

export function remoteFromEnvironment(): Remote {
  const { DRYDOCK_URL, DRYDOCK_TOKEN: token } = process.env;
  const url = (DRYDOCK_URL || DEFAULT_URL).replace(/\/+$/, '');
  if (!token) throw new NoServer('DRYDOCK_TOKEN is not set. Make a token in Settings, or with `drydock token create`.');
  if (!/^[!-~]+$/.test(token)) throw new NoServer('DRYDOCK_TOKEN holds a space or a character that no token has');
  if (!/^https?:\/\/[^@]+$/.test(url) || !URL.canParse(url)) {
    throw new NoServer('DRYDOCK_URL must be an http or https URL, with no credentials in it');
  }
  return { url, token };
}

/** POSTs `body` if there is one, and otherwise GETs. A refusal is thrown. */
export async function send(
  { url, token }: Remote,
  path: string,
  body?: string | AsyncIterable<Buffer>,
  headers: Record<string, string> = {},
): Promise<Response> {
  const response = await fetch(url + path, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...headers },
    body,
    // To follow a redirect, fetch would keep the whole of an upload in memory.
    ...(typeof body === 'object' && { duplex: 'half', redirect: 'error' }),
  } as RequestInit).catch((error: Error) => {
    const { code, message } = (error.cause ?? error) as NodeJS.ErrnoException;
    throw new NoServer(`cannot reach Drydock at ${url}: ${code ?? message}`);
  });
  const typed = /^(application\/(json|x-ndjson)|text\/event-stream)/.test(response.headers.get('content-type') ?? '');
  if (!typed && response.status !== 204 && !response.headers.has('content-disposition')) {
    throw new NoServer(`${url} did not answer as Drydock does (HTTP ${response.status})`);
  }
  if (response.ok) return response;
  const { error } = (await response.json()) as Partial<ErrorBody>;
  throw new Refusal(
    (error?.code ?? 'internal') as RefusalCode,
    error?.message ?? `HTTP ${response.status}`,
    error?.details,
  );
}

/** The answer as text, so that nothing rounds its numbers. */
export async function ask(...request: Parameters<typeof send>): Promise<string> {
  return (await send(...request)).text();
}

/** The run that was meant by a run id, the start of one, or a thread id. */
export async function findRunId(remote: Remote, given: string): Promise<string> {
  return JSON.parse(await ask(remote, withQuery('/api/run-id', { given }))).id;
}
