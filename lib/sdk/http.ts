/** One request to a Drydock server, for the SDK and the command line. */
import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream';
import type { ErrorBody } from '@/lib/api/errors';
import { unlessThrown } from '@/lib/domain/unless-thrown';

export const DEFAULT_URL = 'http://127.0.0.1:8080';

export interface Remote {
  /** With no credentials and no trailing slash. */
  url: string;
  token: string;
}

export interface Sending {
  /** JSON text, unless `headers` says otherwise. Without it the request is a GET. */
  body?: string | AsyncIterable<Buffer>;
  headers?: Record<string, string>;
  /** Of silence on the connection, in milliseconds. */
  timeout: number;
  signal?: AbortSignal;
}

export const isToken = (text: string): boolean => /^[!-~]+$/.test(text);

/** A request whose body is yet to be written. */
export function begin(
  { url, token }: Remote,
  method: string,
  path: string,
  options: Omit<Sending, 'body'>,
): ClientRequest {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...options.headers };
  const sent = (url.startsWith('https') ? https : http).request(url + path, { ...options, method, headers });
  return sent.on('timeout', () => sent.destroy(new Error('it timed out')));
}

/** The answer, of any status, with its body unread. */
export function request(remote: Remote, path: string, { body, ...options }: Sending): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const sent = begin(remote, body === undefined ? 'GET' : 'POST', path, options);
    sent.on('response', resolve).on('error', reject);
    if (typeof body === 'object') pipeline(body, sent, (error) => error && reject(error));
    else sent.end(body);
  });
}

/** Why a request got no answer, in a word if the system gave one. */
export const reasonOf = (error: NodeJS.ErrnoException): string => error.code ?? error.message;

/** The refusal that an answer's body holds, if it is one of Drydock's. */
export function refusalIn(body: string): ErrorBody['error'] | undefined {
  return unlessThrown(() => (JSON.parse(body) as Partial<ErrorBody>).error);
}
