/**
 * Answers one batch of steps after another on a request that stays open. At anything amiss it just ends, since the SDK then
 * sends that batch in a request of its own, and is told the cause there.
 */
import { isUtf8 } from 'node:buffer';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import type { Context } from 'hono';
import { BATCH_END } from '@/lib/api/driving/steps';
import { LIMITS } from '@/lib/domain/limits';
import { isRefusal, Refusal } from '@/lib/domain/refusal';
import { identify } from '@/lib/server/platform/http/allow';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { requestFacts } from '@/lib/server/platform/http/log-request';
import { rightsOf } from '@/lib/server/platform/http/revocation';

const SILENCE_MS = 5000;

export function answerStream(
  c: Context<AppEnv>,
  headers: Record<string, string>,
  answer: (batch: string) => Promise<string>,
): Promise<Response> {
  const { incoming, outgoing, services } = c.env;
  if (!incoming || !outgoing) throw new Refusal('bad_request', 'A stream of steps needs a connection.');
  const { signal: draining } = services.draining;
  const rights = rightsOf(c.var.actor);
  let bytes: Buffer = Buffer.alloc(0);
  let [isAnswering, isOver] = [false, draining.aborted];

  return new Promise((resolve) => {
    const silence = setTimeout(end, SILENCE_MS);

    /** A batch that is under way is answered first. */
    function end(): void {
      isOver = true;
      if (isAnswering) return;
      clearTimeout(silence);
      draining.removeEventListener('abort', end);
      outgoing?.end();
      resolve(RESPONSE_ALREADY_SENT);
    }

    async function answerBatch(batch: string): Promise<void> {
      if (rightsOf(await identify(c)) !== rights) return end();
      outgoing?.write((batch && (await answer(batch))) + BATCH_END);
    }

    async function take(more: Buffer): Promise<void> {
      if (isOver) return;
      bytes = bytes.length === 0 ? more : Buffer.concat([bytes, more]);
      // A sender waits for each answer, and reads it.
      if (isAnswering || outgoing?.writableNeedDrain || bytes.length > LIMITS.smallBodyBytes) return end();
      if (bytes.toString('latin1', bytes.length - BATCH_END.length) !== BATCH_END) return;
      if (!isUtf8(bytes)) return end();
      const batch = bytes.toString('utf8', 0, bytes.length - BATCH_END.length);
      [bytes, isAnswering] = [bytes.subarray(0, 0), true];
      await answerBatch(batch).catch((error) => {
        if (!isRefusal(error)) services.log.error({ error, ...requestFacts(c) }, 'a request failed');
        end();
      });
      isAnswering = false;
      if (isOver) end();
      else silence.refresh();
    }

    draining.addEventListener('abort', end);
    incoming.on('data', take).on('end', end).on('close', end);
    outgoing.writeHead(200, { ...headers, connection: 'close' }).flushHeaders();
    if (isOver) end();
  });
}
