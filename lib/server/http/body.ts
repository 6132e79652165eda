/** Reading a request. Whatever is wrong with it becomes a refusal that names the cause. */
import { isUtf8 } from 'node:buffer';
import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import type { Context } from 'hono';
import type { z } from 'zod';
import { LIMITS } from '@/lib/domain/limits';
import { badRequest, Refusal } from '@/lib/domain/refusal';
import type { AppEnv } from './env';

/** A client that is still sending sees a broken pipe instead of the 413, so this much is read and thrown away. */
const DRAINED_BYTES = 8 * LIMITS.bodyBytes;

/** The body as text. It can be read once. */
export function readBody(c: Context<AppEnv>): Promise<string> {
  const source = c.env.incoming ?? Readable.fromWeb((c.req.raw.body ?? new Blob().stream()) as ReadableStream);
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const refuseSize = (): void =>
      reject(new Refusal('payload_too_large', `The body is over the limit of ${LIMITS.bodyBytes} bytes.`));
    const refuseCut = (): void => reject(new Refusal('bad_request', 'The connection closed before the body ended.'));
    if (source.destroyed) return refuseCut();

    source.on('error', refuseCut);
    source.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= LIMITS.bodyBytes) chunks.push(chunk);
      else if (size > DRAINED_BYTES) refuseSize();
    });
    source.on('end', () => {
      if (size > LIMITS.bodyBytes) return refuseSize();
      const bytes = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
      if (isUtf8(bytes)) resolve(bytes.toString());
      else reject(new Refusal('bad_request', 'The body is not valid UTF-8.'));
    });
  });
}

function check<Schema extends z.ZodType>(subject: string, schema: Schema, value: unknown): z.output<Schema> {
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
  const text = await readBody(c);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new Refusal('bad_request', 'The body is not JSON.');
  }
  return check('The body is not valid', schema, value);
}

export function parseQuery<Schema extends z.ZodType>(c: Context<AppEnv>, schema: Schema): z.output<Schema> {
  return check('The query is not valid', schema, c.req.query());
}

export function parseParams<Schema extends z.ZodType>(c: Context<AppEnv>, schema: Schema): z.output<Schema> {
  return check('The address is not valid', schema, c.req.param());
}
