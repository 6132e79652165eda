/** Reading and writing `/v1` bodies without losing a digit. */
import type { Context } from 'hono';
import type { z } from 'zod';
import { LIMITS } from '@/lib/domain/limits';
import { readFields } from '@/lib/domain/log/envelope';
import { runId } from '@/lib/domain/log/event-schema';
import { Refusal } from '@/lib/domain/refusal';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { printJson } from '@/lib/json/print';
import type { AppEnv } from './env';

const JSON_HEADERS = { 'content-type': 'application/json' };

export function readRequest<Schema extends z.ZodType>(schema: Schema, body: string): z.output<Schema> {
  const value = tryParseJson(body, LIMITS.jsonDepth);
  if (value instanceof JsonError)
    throw new Refusal('bad_request', `The body cannot be read as JSON: ${value.message}.`);
  return readFields(schema, value, 'The body');
}

export function runIdOf(c: Context<AppEnv>): string {
  const parsed = runId.safeParse(c.req.param('id'));
  if (!parsed.success) throw new Refusal('bad_request', 'The run id in the address is not a UUID.');
  return parsed.data;
}

export function answer(value: unknown, status = 200): Response {
  return new Response(printJson(value), { status, headers: JSON_HEADERS });
}

/** A body that is made only as fast as the client reads it. */
export function streamed(parts: AsyncGenerator<string>, headers: Record<string, string>, status = 200): Response {
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await parts.next();
      if (done) controller.close();
      else controller.enqueue(Buffer.from(value));
    },
    cancel: async () => void (await parts.return(undefined)),
  });
  return new Response(body, { status, headers });
}

/** `fields`, and then under `key` a list of any length whose items come in pages of JSON text. */
export async function answerList(
  fields: object,
  key: string,
  pages: AsyncGenerator<string[]>,
  status = 200,
): Promise<Response> {
  const start = printJson({ ...fields, [key]: [] }).slice(0, -2) + ((await pages.next()).value?.join() ?? '');
  const second = await pages.next();
  if (second.done) return new Response(`${start}]}`, { status, headers: JSON_HEADERS });
  async function* parts(): AsyncGenerator<string> {
    yield `${start},${second.value.join()}`;
    for await (const page of pages) yield `,${page.join()}`;
    yield ']}';
  }
  return streamed(parts(), JSON_HEADERS, status);
}
