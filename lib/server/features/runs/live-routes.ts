/**
 * The live feed. A message says only that something changed, so a connection holds one flag and no queue: changes
 * that come while its reader is slow merge into one.
 */

import { LIVE_PULSE_MS } from '@/lib/api/runs/live';
import { LIVE } from '@/lib/api/runs/routes';
import { sees } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Ledger } from '@/lib/server/ledger/ledger';
import { watchOpenAnswers } from '@/lib/server/platform/http/revocation';
import { type App, serve } from '@/lib/server/platform/http/serve';

/** The least time between two messages. */
const GAP_MS = 20;
/** Then the browser connects again, so a connection that died unnoticed does not stay for ever. */
const LIFETIME_MS = 300_000;
const MESSAGE = new TextEncoder().encode('data: changed\n\n');

const HEADERS = {
  'content-type': 'text/event-stream',
  // Compressing proxies honour one or the other, and would otherwise hold messages back.
  'cache-control': 'no-store, no-transform',
  'x-accel-buffering': 'no',
};

/** It ends cleanly once `draining` aborts, and the browser then connects to another server. */
export function changeFeed(
  changes: Ledger['changes'],
  { run, ...viewer }: { run?: string } & Pick<Actor, 'projects'>,
  draining?: AbortSignal,
): ReadableStream<Uint8Array> {
  const ends = Date.now() + LIFETIME_MS;
  let changed = true;
  let wake = (): void => {};
  let stop: (() => void) | undefined;
  let cancelled = false;

  function notice(): void {
    changed = true;
    wake();
  }

  function listen(): () => void {
    const unsubscribe = changes.subscribe(({ runId, project }) => {
      if (runId === (run ?? runId) && sees(viewer, project)) notice();
    });
    const pulse = setInterval(notice, LIVE_PULSE_MS).unref();
    draining?.addEventListener('abort', notice);
    return () => {
      unsubscribe();
      clearInterval(pulse);
      draining?.removeEventListener('abort', notice);
    };
  }

  return new ReadableStream(
    {
      async pull(controller) {
        if (stop) await new Promise((resolve) => setTimeout(resolve, GAP_MS));
        // Not before the first read: the answer to a HEAD request is never read, and never cancelled.
        stop ??= listen();
        if (!changed)
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
        if (cancelled) return;
        changed = false;
        if (!draining?.aborted) controller.enqueue(MESSAGE);
        if (Date.now() < ends && !draining?.aborted) return;
        stop();
        controller.close();
      },
      cancel() {
        cancelled = true;
        stop?.();
        notice();
      },
    },
    { highWaterMark: 0 },
  );
}

export function liveRoutes(services: Kernel): App {
  const watch = watchOpenAnswers(services, 'feeds');
  return serve(LIVE, {
    'GET /api/live'({ c, actor: { projects }, query }) {
      watch(c);
      return c.body(
        changeFeed(services.ledger.changes, { ...query, projects }, services.draining.signal),
        200,
        HEADERS,
      );
    },
  });
}
