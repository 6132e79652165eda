/**
 * Bodies past the small size share two budgets: one for their bytes while they arrive, and one for the far larger
 * values that they are parsed into. One that does not fit waits, held back by TCP, because it may be a payment's result.
 */
import type { IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import type { Context } from 'hono';
import { LIMITS } from '@/lib/domain/limits';
import { Refusal } from '@/lib/domain/refusal';
import { createBudget } from './budget';
import type { AppEnv } from './env';

const buffered = createBudget(LIMITS.bufferedBytes);
/** A body of this size can already hold the most values that are allowed. */
const parsed = createBudget(2 * LIMITS.jsonValues);
/** A request that takes longer is waiting for something, such as its reader, and must not hold the others up. */
const LONGEST_TURN_MS = 5000;

const tooLarge = (limit: number): Refusal =>
  new Refusal('payload_too_large', `The body is over the limit of ${limit} bytes.`);

export const cutShort = (): Refusal => new Refusal('bad_request', 'The connection closed before the body ended.');

/** The whole body, of which `chunks` have come so far. Its shares are kept until it has been answered. */
export function readLargeBody(c: Context<AppEnv>, source: Readable, chunks: Buffer[]): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const limit = c.var.actor ? LIMITS.bodyBytes : LIMITS.smallBodyBytes;
    const declared = Number(c.req.header('content-length') ?? limit);
    let size = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    if (declared > limit || size > limit) return reject(tooLarge(limit));

    let timer: NodeJS.Timeout | undefined;
    let endTurn: (() => void) | undefined;
    const giveBack = buffered.take(declared, () => {
      const late = `The body did not arrive within ${LIMITS.bodySeconds} seconds.`;
      timer = setTimeout(() => leave(new Refusal('request_timeout', late)), LIMITS.bodySeconds * 1000);
      source.resume();
    });

    function leave(reason: Refusal): void {
      clearTimeout(timer);
      source.off('data', collect).off('end', awaitTurn);
      chunks.length = 0;
      endTurn?.();
      giveBack();
      reject(reason);
    }

    function collect(chunk: Buffer): void {
      size += chunk.length;
      if (size > limit) leave(tooLarge(limit));
      else chunks.push(chunk);
    }

    function awaitTurn(): void {
      clearTimeout(timer);
      endTurn = parsed.take(size, () => {
        resolve(Buffer.concat(chunks.splice(0)));
        timer = setTimeout(() => leave(cutShort()), LONGEST_TURN_MS);
      });
    }

    source.pause().on('data', collect).on('end', awaitTurn);
    source.on('error', () => leave(cutShort()));
    c.env.outgoing?.once('close', () => leave(cutShort()));
  });
}

/**
 * A refusal for a client that is still sending. All of it goes out at once, but it ends only when the rest of the body
 * has been thrown away: many clients read nothing until they have sent everything, and would see a broken pipe.
 */
export function whileDraining(incoming: IncomingMessage, answer: Uint8Array): ReadableStream<Uint8Array> {
  const drained = new Promise<void>((resolve) => {
    const timer = setTimeout(resolve, LIMITS.bodySeconds * 1000).unref();
    const done = (): void => resolve(void clearTimeout(timer));
    incoming.removeAllListeners('data').on('end', done).on('close', done).resume();
  });
  return new ReadableStream({
    start: (controller) => controller.enqueue(answer),
    pull: (controller) => drained.then(() => controller.close()),
  });
}
