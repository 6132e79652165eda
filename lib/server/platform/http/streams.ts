/** The answer to long work: a line of progress now and then, and a last line with the result. */
import type { Context } from 'hono';
import { stream } from 'hono/streaming';
import type { ProgressLine } from '@/lib/api/progress';
import type { Progress } from '@/lib/api/vocabulary';
import { isRefusal } from '@/lib/domain/refusal';
import type { AppEnv } from './env';
import { requestFacts } from './log-request';

const PROGRESS_MS = 250;

/** The work goes on if the client leaves, and ends at its next report if the server stops. */
export function withProgress<Result>(
  c: Context<AppEnv>,
  work: (report: (progress: Progress) => void) => Promise<Result>,
): Response {
  const { jobs, log } = c.env.services;
  c.header('content-type', 'application/x-ndjson');
  c.header('x-accel-buffering', 'no');
  return stream(c, async (out) => {
    const send = (line: ProgressLine<Result>): Promise<unknown> => out.writeln(JSON.stringify(line));
    let reportedAt = 0;
    let unread = false;
    try {
      const result = await work((progress) => {
        jobs.stopping.throwIfAborted();
        // A slow reader misses reports, which would otherwise pile up here.
        if (unread || Date.now() - reportedAt < PROGRESS_MS) return;
        reportedAt = Date.now();
        unread = true;
        void send({ progress }).then(() => {
          unread = false;
        });
      });
      await send({ result });
    } catch (error) {
      if (isRefusal(error)) return void (await send({ error: { code: error.code, message: error.message } }));
      log.error({ error, ...requestFacts(c) }, 'long work failed');
      await send({ error: { code: 'internal', message: 'The server failed part of the way. Its log has the cause.' } });
    }
  });
}
