/**
 * The MCP SDK's two transports, made to keep every digit. The SDK reads and writes numbers as floats, so a call's input
 * and each result pass through it as text, under `EXACT`, and are put in and taken out at the wire.
 */
import type { ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import type { ReadableStream as WebStream } from 'node:stream/web';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { deserializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { printJson, verbatim } from '@/lib/json/print';
import { type Json, member } from '@/lib/json/value';

export const EXACT = 'drydock/exact';

function outgoing(message: JSONRPCMessage): string {
  const { [EXACT]: input, ...params } = ('params' in message && message.params) || {};
  return printJson(
    typeof input === 'string' ? { ...message, params: { ...params, arguments: verbatim(input) } } : message,
  );
}

const fieldsOf = (value: Json): object => (value.type === 'object' ? Object.fromEntries(value.members) : {});

/** `answers` says that the message ends a request. */
function incoming(text: string): { text: string; answers: boolean } {
  const message = tryParseJson(text);
  if (message instanceof JsonError) return { text, answers: false };
  const result = member(message, 'result');
  if (!result) return { text: message.text, answers: member(message, 'error') !== undefined };
  return {
    text: printJson({ ...fieldsOf(message), result: { ...fieldsOf(result), [EXACT]: result.text } }),
    answers: true,
  };
}

const linesOf = (input: Readable): ReturnType<typeof createInterface> =>
  createInterface({ input, crlfDelay: Infinity });

export class StdioTransport extends StdioClientTransport {
  /** The SDK has no public way to its pipes. */
  get #child(): ChildProcess | undefined {
    return Reflect.get(this, '_process');
  }

  override async start(): Promise<void> {
    await super.start();
    const output = this.#child?.stdout;
    if (!output) throw new Error('its output cannot be read');
    linesOf(output.removeAllListeners('data')).on('line', (line) => {
      try {
        this.onmessage?.(deserializeMessage(incoming(line).text));
      } catch (error) {
        this.onerror?.(error as Error);
      }
    });
  }

  override async send(message: JSONRPCMessage): Promise<void> {
    const input = this.#child?.stdin;
    if (!input) throw new Error('its server has stopped');
    input.write(`${outgoing(message)}\n`);
  }
}

/** Server-sent events, passed on one by one. `onCut` is called if they stop with no answer, and no id to take them up from. */
async function* events(body: WebStream, onCut: (() => void) | undefined): AsyncGenerator<Buffer> {
  let [fields, data]: [string[], string[]] = [[], []];
  let isCut = true;
  try {
    for await (const line of linesOf(Readable.fromWeb(body))) {
      if (line.startsWith('data:')) data.push(line.slice('data:'.length));
      else if (line) fields.push(line);
      if (line) continue;
      const { text, answers } = incoming(data.join(' '));
      if (answers || fields.some((field) => field.startsWith('id:'))) isCut = false;
      yield Buffer.from([...fields, ...(data.length > 0 ? [`data: ${text.trim()}`] : []), '', ''].join('\n'));
      [fields, data] = [[], []];
    }
  } finally {
    if (isCut) onCut?.();
  }
}

/** It closes when an answer can no longer come. The SDK alone would wait for it until the call's timeout. */
export function httpTransport(url: string, headers: Record<string, string>): StreamableHTTPClientTransport {
  const close = (): void => void transport.close();
  async function exactFetch(address: string | URL, init: RequestInit = {}): Promise<Response> {
    const message: JSONRPCMessage | undefined = typeof init.body === 'string' ? JSON.parse(init.body) : undefined;
    const resumes = new Headers(init.headers).has('last-event-id');
    const response = await fetch(address, { ...init, body: message && outgoing(message) }).catch((error) => {
      if (resumes) close();
      throw error;
    });
    if (resumes && response.status >= 400) close();
    const type = response.ok ? (response.headers.get('content-type') ?? '') : '';
    if (!response.body || !/json|event-stream/.test(type)) return response;
    if (type.includes('json')) return new Response(incoming(await response.text()).text, response);
    const awaited = message && 'method' in message && 'id' in message;
    const stream = Readable.toWeb(Readable.from(events(response.body as WebStream, awaited ? close : undefined)));
    return new Response(stream as ReadableStream, response);
  }
  const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, fetch: exactFetch });
  return transport;
}
