/** Reading a request. Whatever is wrong with it becomes a refusal that names the cause. */
import { isUtf8 } from 'node:buffer';
import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import type { Context } from 'hono';
import type { z } from 'zod';
import { LIMITS } from '@/lib/domain/limits';
import { badRequest, Refusal } from '@/lib/domain/refusal';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import type { Json } from '@/lib/json/value';
import type { AppEnv } from './env';
import { cutShort, readLargeBody } from './large-body';

/** The body as text. It can be read once. */
export function readBody(c: Context<AppEnv>): Promise<string> {
  const source = c.env.incoming ?? Readable.fromWeb((c.req.raw.body ?? new Blob().stream()) as ReadableStream);
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    if (source.destroyed) return reject(cutShort());

    const decode = (bytes: Buffer): void =>
      isUtf8(bytes) ? resolve(bytes.toString()) : reject(new Refusal('bad_request', 'The body is not valid UTF-8.'));
    const end = (): void => decode(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
    const collect = (chunk: Buffer): void => {
      chunks.push(chunk);
      size += chunk.length;
      if (size <= LIMITS.smallBodyBytes) return;
      source.off('data', collect).off('end', end);
      readLargeBody(c, source, chunks).then(decode, reject);
    };
    source.on('error', () => reject(cutShort()));
    source.on('data', collect).on('end', end);
  });
}

export function check<Schema extends z.ZodType>(subject: string, schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw badRequest(
    subject,
    result.error.issues.map(({ path, message }) => ({
      path: `$${path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('')}`,
      message,
    })),
  );
}

/** For `/api` bodies, which are ordinary data. A payload travels inside one as a string, so nothing rounds it. */
export async function parseBody<Schema extends z.ZodType>(
  c: Context<AppEnv>,
  schema: Schema,
): Promise<z.output<Schema>> {
  return parseText(await readBody(c), schema);
}

export function parseText<Schema extends z.ZodType>(text: string, schema: Schema): z.output<Schema> {
  // `JSON.parse` has no bounds of its own.
  const bounded = text.length > LIMITS.smallBodyBytes && tryParseJson(text, LIMITS.jsonDepth);
  if (bounded instanceof JsonError) throw new Refusal('bad_request', `The body is not JSON: ${bounded.message}.`);
  const value: unknown = unlessThrown(() => JSON.parse(text));
  if (value === undefined) throw new Refusal('bad_request', 'The body is not JSON.');
  return check('The body is not valid', schema, value);
}

export function parseQuery<Schema extends z.ZodType>(c: Context<AppEnv>, schema: Schema): z.output<Schema> {
  return check('The query is not valid', schema, c.req.query());
}

/** The JSON text that a person sent in `field`. */
export function readValue(field: string, text: string | undefined): Json {
  if (text === undefined) throw badRequest('The body is not valid', [{ path: `$.${field}`, message: 'is required' }]);
  const value = text.isWellFormed()
    ? tryParseJson(text, LIMITS.jsonDepth - 1)
    : new JsonError('it holds half a character');
  if (value instanceof JsonError)
    throw badRequest(`The ${field} is not JSON`, [{ path: '$', message: `is not JSON: ${value.message}` }]);
  return value;
}
