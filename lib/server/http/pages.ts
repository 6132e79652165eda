/**
 * Page requests: a stranger is sent to sign in, and the rest go to Next. Next is loaded by the first of them, so
 * `/v1` and `/api` never wait for it or need its build.
 */
import type { IncomingMessage, ServerResponse } from 'node:http';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { type Context, Hono } from 'hono';
import { except } from 'hono/combine';
import { STATUS_OF } from '@/lib/api/errors';
import { paths } from '@/lib/api/paths';
import { isRefusal } from '@/lib/domain/refusal';
import { PACKAGE_ROOT } from '@/lib/server/package-root';
import type { Services } from '@/lib/server/services';
import { allow } from './allow';
import type { AppEnv } from './env';

type Listener = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

const PUBLIC = [paths.signIn(), paths.join(':secret'), paths.reset(':secret'), '/icon.svg', '/_next/static/*'];

/** No other site may frame a confirm button, or learn a one-time link from `Referer`. */
const HEADERS = new Map([
  ['x-frame-options', 'DENY'],
  ['x-content-type-options', 'nosniff'],
  ['referrer-policy', 'same-origin'],
]);

async function loadNext(): Promise<Listener> {
  const { default: next } = await import('next');
  const app = next({ dev: false, dir: PACKAGE_ROOT });
  await app.prepare();
  return app.getRequestHandler();
}

function answerFailure({ log }: Services, error: unknown): Response {
  log.error({ error }, 'a page failed');
  return new Response('The console could not be shown. The cause is in the log of the server.', { status: 500 });
}

function answerError(error: Error, c: Context<AppEnv>): Response {
  if (!isRefusal(error)) return answerFailure(c.env.services, error);
  if (error.code !== 'unauthorized' || /^bearer /i.test(c.req.header('authorization') ?? '')) {
    return c.text(error.message, STATUS_OF[error.code]);
  }
  const asked = new URL(c.req.url);
  asked.searchParams.delete('_rsc');
  const next = asked.pathname + asked.search;
  return c.redirect(paths.signIn(next === '/' ? undefined : next));
}

const ADMITTED = 204;

export function pageListener(services: Services): Listener {
  const gate = new Hono<AppEnv>()
    .onError(answerError)
    .all('*', except(PUBLIC, allow('read')), (c) => c.body(null, ADMITTED));
  let loading: Promise<Listener> | undefined;
  return getRequestListener(
    async (request, node) => {
      const verdict = await gate.fetch(request, { services });
      if (verdict.status !== ADMITTED) return verdict;
      const { incoming, outgoing } = node as HttpBindings;
      loading ??= loadNext();
      await (await loading)(incoming, outgoing.setHeaders(HEADERS));
      return RESPONSE_ALREADY_SENT;
    },
    { errorHandler: (error) => answerFailure(services, error) },
  );
}
