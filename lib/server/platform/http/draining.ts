/** What changes once a server has been asked to stop: it is not ready, and it keeps no live feed open. */
import type { Platform } from './env';

const DATABASE_WAIT_MS = 2000;

function databaseAnswers({ database }: Platform): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, DATABASE_WAIT_MS, false);
    database
      .query('select 1')
      .then(Boolean, () => false)
      .then(resolve)
      .finally(() => clearTimeout(timer));
  });
}

/** The answer to `/readyz`: whether a balancer should send requests here. */
export async function readiness(services: Platform): Promise<Response> {
  const status = services.draining.signal.aborted
    ? 'draining'
    : (await databaseAnswers(services))
      ? 'ready'
      : 'no_database';
  return Response.json(
    { status },
    { status: status === 'ready' ? 200 : 503, headers: { 'cache-control': 'no-store' } },
  );
}

/** The same answer, whose endless body ends cleanly when `signal` aborts. */
export function endingOn(signal: AbortSignal, answer: Response): Response {
  if (!answer.ok || !answer.body) return answer;
  const reader = answer.body.getReader();
  function end(): void {
    signal.removeEventListener('abort', end);
    reader.cancel().catch(() => {});
  }
  let cancelled = false;
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        if (signal.aborted) end();
        else signal.addEventListener('abort', end);
        const { done, value } = await reader.read().finally(() => signal.removeEventListener('abort', end));
        if (cancelled) return;
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel() {
        cancelled = true;
        end();
      },
    },
    { highWaterMark: 0 },
  );
  return new Response(body, { headers: answer.headers });
}
