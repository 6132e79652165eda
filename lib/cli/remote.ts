/** How a command reaches a running server. */

import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { api, at, type Postable, type Readable } from '@/lib/api/client';
import { Refusal, type RefusalCode } from '@/lib/domain/refusal';
import { DEFAULT_URL, isToken, type Remote, reasonOf, refusalIn, request, type Sending } from '@/lib/sdk/http';

/** There is no server to ask, as opposed to one that said no. */
export class NoServer extends Error {
  override readonly name = 'NoServer';
}

/** Of silence before the answer begins. */
const TIMEOUT_MS = 300_000;

export function remoteFromEnvironment(): Remote {
  const { DRYDOCK_URL, DRYDOCK_TOKEN: token } = process.env;
  const url = (DRYDOCK_URL || DEFAULT_URL).replace(/\/+$/, '');
  if (!token) throw new NoServer('DRYDOCK_TOKEN is not set. Make a token in Settings, or with `drydock token create`.');
  if (!isToken(token)) throw new NoServer('DRYDOCK_TOKEN holds a space or a character that no token has');
  if (!/^https?:\/\/[^@]+$/.test(url) || !URL.canParse(url)) {
    throw new NoServer('DRYDOCK_URL must be an http or https URL, with no credentials in it');
  }
  return { url, token };
}

/** POSTs `body` if there is one, and otherwise GETs. A refusal is thrown. */
export async function send(
  remote: Remote,
  path: string,
  body?: Sending['body'],
  headers?: Sending['headers'],
): Promise<IncomingMessage> {
  const response = await request(remote, path, { body, headers, timeout: TIMEOUT_MS }).catch((error) => {
    throw new NoServer(`cannot reach Drydock at ${remote.url}: ${reasonOf(error)}`);
  });
  const { statusCode: status = 0 } = response;
  const typed = /^(application\/(json|x-ndjson)|text\/event-stream)/.test(response.headers['content-type'] ?? '');
  if (!typed && status !== 204 && !response.headers['content-disposition']) {
    response.destroy();
    throw new NoServer(`${remote.url} did not answer as Drydock does (HTTP ${status})`);
  }
  // A reader such as `less` may leave the body unread for any time.
  if (status < 300) return response.setTimeout(0);
  const error = refusalIn(await text(response));
  throw new Refusal((error?.code ?? 'internal') as RefusalCode, error?.message ?? `HTTP ${status}`, error?.details);
}

/** The answer as text, so that nothing rounds its numbers. */
export async function ask(...what: Parameters<typeof send>): Promise<string> {
  return text(await send(...what));
}

/** For `/api`, whose payloads travel inside strings, so that parsing an answer rounds nothing. */
export async function get<Answer>(remote: Remote, path: Readable<Answer>): Promise<Answer> {
  return JSON.parse(await ask(remote, path));
}

export async function post<Body, Answer>(
  remote: Remote,
  path: Postable<Body, Answer>,
  body: NoInfer<Body>,
): Promise<Answer> {
  return JSON.parse(await ask(remote, path, JSON.stringify(body) ?? ''));
}

/** The run that was meant by a run id, the start of one, or a thread id. */
export async function findRunId(remote: Remote, given: string): Promise<string> {
  return (await get(remote, at(api['run-id'], {}, { given }))).id;
}
