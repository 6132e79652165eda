/** The connection to a Drydock server. Every request that the SDK makes is safe to send again, and so is retried. */

import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fingerprint } from '@/lib/json/hash';
import { DrydockError } from './errors';
import { begin, DEFAULT_URL, isToken, type Remote, reasonOf, refusalIn, request } from './http';
import { StepStream } from './step-stream';

export interface ClientOptions {
  /** `DRYDOCK_URL`, or else `http://127.0.0.1:8080`. */
  url?: string;
  /** `DRYDOCK_TOKEN`, or else the password in the URL. */
  token?: string;
  /** How long to go on trying a server that does not answer: 15,000 by default. A finished call's result has no limit. */
  retryMs?: number;
}

export interface Request {
  /** JSON text. Without it the request is a GET. */
  body?: string;
  driveToken?: string;
  retryMs?: number;
  signal?: AbortSignal;
}

interface Answer {
  status: number;
  body: string;
  /** How long the server asks to be left alone. */
  waitMs: number;
}

/** Of silence on a connection. */
const TIMEOUT_MS = 30_000;
const LONGEST_PAUSE_MS = 1000;

export function refusalOf(status: number, body: string): DrydockError {
  const error = refusalIn(body);
  if (!error) return new DrydockError('internal', `The server did not answer as Drydock does (HTTP ${status}).`);
  return new DrydockError(error.code, error.message, {
    lapsesInSeconds: error.details?.lapses_in_seconds as number | undefined,
    cause: error.details?.cause as string | undefined,
  });
}

export class Client {
  /** With no credentials and no trailing slash. */
  readonly url: string;
  /** Equal for clients of one server and token. Another token may be another project's, whose threads are its own. */
  readonly identity: string;
  readonly #remote: Remote;
  readonly #retryMs: number;
  readonly #stream = new StepStream(() => begin(this.#remote, 'POST', '/api/step-stream', { timeout: TIMEOUT_MS }));

  constructor({ url = process.env.DRYDOCK_URL || DEFAULT_URL, token, retryMs = 15_000 }: ClientOptions = {}) {
    const parsed = URL.parse(url);
    if (!parsed?.protocol.startsWith('http'))
      throw new DrydockError('not_configured', 'The Drydock URL must start with http:// or https://.');
    const secret = token || decodeURIComponent(parsed.password) || process.env.DRYDOCK_TOKEN;
    if (!secret || !isToken(secret)) {
      throw new DrydockError(
        'not_configured',
        'Set DRYDOCK_TOKEN to a token from Settings, or from `drydock token create`.',
      );
    }
    this.url = parsed.origin + parsed.pathname.replace(/\/+$/, '');
    this.identity = `${this.url} ${fingerprint(secret)}`;
    this.#remote = { url: this.url, token: secret };
    this.#retryMs = retryMs;
  }

  async #once(path: string, { body, driveToken, signal }: Request): Promise<Answer> {
    const headers = driveToken ? { 'x-drive-token': driveToken } : undefined;
    const response = await request(this.#remote, path, { body, headers, timeout: TIMEOUT_MS, signal });
    const waitMs = 1000 * Number(response.headers['retry-after']) || 0;
    return { status: response.statusCode ?? 0, body: await text(response), waitMs };
  }

  /** A line of answer for each line of the batch. */
  async sendSteps(batch: string, retryMs: number | undefined): Promise<string> {
    return (await this.#stream.send(batch)) ?? this.send('/api/steps', { body: batch, retryMs });
  }

  /** The answer's text. A refusal is thrown as a `DrydockError` with the server's code. */
  async send(path: string, options: Request = {}): Promise<string> {
    const deadline = Date.now() + (options.retryMs ?? this.#retryMs);
    for (let pause = 20; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const answer = await this.#once(path, options).catch(reasonOf);
      if (typeof answer !== 'string' && answer.status < 300) return answer.body;
      const failure =
        typeof answer === 'string'
          ? new DrydockError('unreachable', `Drydock at ${this.url} did not answer: ${answer}.`)
          : refusalOf(answer.status, answer.body);
      const passing = typeof answer === 'string' || answer.status >= 500 || [408, 429].includes(answer.status);
      const wait = typeof answer === 'string' ? pause : Math.max(pause, Math.min(answer.waitMs, TIMEOUT_MS));
      if (!passing || options.signal?.aborted || Date.now() + wait > deadline) throw failure;
      await sleep(wait);
    }
  }
}
