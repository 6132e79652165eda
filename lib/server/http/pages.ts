/**
 * Page requests: a stranger is sent to sign in, and the rest go to Next. Next is loaded by the first of them, so
 * `/v1` and `/api` never wait for it or need its build.
 */
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { type Context, Hono } from 'hono';
import { except } from 'hono/combine';
import { STATUS_OF } from '@/lib/api/errors';
import { paths } from '@/lib/api/paths';
import { isRefusal } from '@/lib/domain/refusal';
import { PACKAGE_ROOT } from '@/lib/server/package-root';
import { allow } from './allow';
import type { AppEnv } from './env';

type PageEnv = AppEnv & { Bindings: HttpBindings };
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

function answerError(error: Error, c: Context<PageEnv>): Response {
  if (!isRefusal(error)) {
    c.env.services.log.error({ error }, 'a page failed');
    return c.text('The console could not be shown. The server’s log has the cause.', 500);
  }
  if (error.code !== 'unauthorized' || /^bearer /i.test(c.req.header('authorization') ?? '')) {
    return c.text(error.message, STATUS_OF[error.code]);
  }
  const asked = new URL(c.req.url);
  asked.searchParams.delete('_rsc');
  const next = asked.pathname + asked.search;
  return c.redirect(paths.signIn(next === '/' ? undefined : next));
}

export function createPages(): Hono<PageEnv> {
  let loading: Promise<Listener> | undefined;
  return new Hono<PageEnv>().onError(answerError).all('*', except(PUBLIC, allow('read')), async (c) => {
    loading ??= loadNext();
    await (await loading)(c.env.incoming, c.env.outgoing.setHeaders(HEADERS));
    return RESPONSE_ALREADY_SENT;
  });
}
