/** One request to a Drydock server, for the SDK and the command line. */
import http, { type IncomingMessage } from 'node:http';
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

/** The answer, of any status, with its body unread. */
export function request({ url, token }: Remote, path: string, { body, ...options }: Sending): Promise<IncomingMessage> {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...options.headers };
  const method = body === undefined ? 'GET' : 'POST';
  return new Promise((resolve, reject) => {
    const sent = (url.startsWith('https') ? https : http).request(url + path, { ...options, method, headers }, resolve);
    sent.on('timeout', () => sent.destroy(new Error('it timed out'))).on('error', reject);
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
