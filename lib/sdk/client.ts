/** The connection to a Drydock server. Every request that the SDK makes is safe to send again, and so is retried. */
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ErrorBody } from '@/lib/api/errors';
import { DrydockError, messageOf } from './errors';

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

function refusalOf(status: number, body: string): DrydockError {
  try {
    const { code, message, details } = (JSON.parse(body) as ErrorBody).error;
    return new DrydockError(code, message, {
      lapsesInSeconds: details?.lapses_in_seconds as number | undefined,
      cause: details?.cause as string | undefined,
    });
  } catch {
    return new DrydockError('internal', `The server did not answer as Drydock does (HTTP ${status}).`);
  }
}

export class Client {
  /** With no credentials and no trailing slash. */
  readonly url: string;
  readonly #authorization: string;
  readonly #retryMs: number;

  constructor({
    url = process.env.DRYDOCK_URL || 'http://127.0.0.1:8080',
    token,
    retryMs = 15_000,
  }: ClientOptions = {}) {
    const parsed = URL.parse(url);
    if (!parsed?.protocol.startsWith('http'))
      throw new DrydockError('not_configured', 'The Drydock URL must start with http:// or https://.');
    const secret = token || decodeURIComponent(parsed.password) || process.env.DRYDOCK_TOKEN;
    if (!secret || !/^[!-~]+$/.test(secret)) {
      throw new DrydockError(
        'not_configured',
        'Set DRYDOCK_TOKEN to a token from Settings, or from `drydock token create`.',
      );
    }
    this.url = parsed.origin + parsed.pathname.replace(/\/+$/, '');
    this.#authorization = `Bearer ${secret}`;
    this.#retryMs = retryMs;
  }

  async #once(path: string, { body, driveToken, signal }: Request): Promise<Answer> {
    const headers = {
      authorization: this.#authorization,
      'content-type': 'application/json',
      ...(driveToken && { 'x-drive-token': driveToken }),
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const options = { method: body === undefined ? 'GET' : 'POST', headers, timeout: TIMEOUT_MS, signal };
      const sent = (this.url.startsWith('https') ? https : http).request(this.url + path, options, resolve);
      sent.on('timeout', () => sent.destroy(new Error('it timed out')));
      sent.on('error', reject).end(body);
    });
    const waitMs = 1000 * Number(response.headers['retry-after']) || 0;
    return { status: response.statusCode ?? 0, body: await text(response), waitMs };
  }

  /** The answer's text. A refusal is thrown as a `DrydockError` with the server's code. */
  async send(path: string, request: Request = {}): Promise<string> {
    const deadline = Date.now() + (request.retryMs ?? this.#retryMs);
    for (let pause = 20; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const answer = await this.#once(path, request).catch(
        (error: NodeJS.ErrnoException) => error.code ?? messageOf(error),
      );
      if (typeof answer !== 'string' && answer.status < 300) return answer.body;
      const failure =
        typeof answer === 'string'
          ? new DrydockError('unreachable', `Drydock at ${this.url} did not answer: ${answer}.`)
          : refusalOf(answer.status, answer.body);
      const passing = typeof answer === 'string' || answer.status >= 500 || [408, 429].includes(answer.status);
      const wait = typeof answer === 'string' ? pause : Math.max(pause, Math.min(answer.waitMs, TIMEOUT_MS));
      if (!passing || request.signal?.aborted || Date.now() + wait > deadline) throw failure;
      await sleep(wait);
    }
  }
}
