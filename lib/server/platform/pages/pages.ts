/**
 * Page requests: a stranger is sent to sign in, and the rest go to Next. Next is loaded by the first of them, so
 * `/v1` and `/api` never wait for it or need its build.
 */
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { type Context, Hono } from 'hono';
import { except } from 'hono/combine';
import { paths } from '@/lib/api/paths';
import { isRefusal, STATUS_OF } from '@/lib/domain/refusal';
import { allow } from '@/lib/server/platform/http/allow';
import type { AppEnv, Gate } from '@/lib/server/platform/http/env';
import { sayWhenToRetry } from '@/lib/server/platform/http/throttle';
import { serveAsset } from './assets';
import { type Listener, LOADER, loadNext } from './next-server';
import { protectPage } from './page-headers';

const ASSETS = '/_next/static/*';
/** The files of `public/`. A browser asks for a manifest without its cookies. */
const FILES = ['/manifest.webmanifest', '/icon.svg', '/icon-180.png', '/icon-192.png', '/icon-512.png'];
const PUBLIC = [paths.signIn(), paths.join(':secret'), paths.reset(':secret'), ...FILES, ASSETS];

function answerFailure({ log }: Gate, error: unknown): Response {
  log.error({ error }, 'a page failed');
  return new Response('The console could not be shown. The cause is in the log of the server.', { status: 500 });
}

function answerError(error: Error, c: Context<AppEnv>): Response {
  if (!isRefusal(error)) return answerFailure(c.env.services, error);
  if (error.code !== 'unauthorized' || /^bearer /i.test(c.req.header('authorization') ?? '')) {
    sayWhenToRetry(c, error);
    return c.text(error.message, STATUS_OF[error.code]);
  }
  const asked = new URL(c.req.url);
  asked.searchParams.delete('_rsc');
  const next = asked.pathname + asked.search;
  return c.redirect(c.env.services.config.basePath + paths.signIn(next === '/' ? undefined : next));
}

const ADMITTED = 204;

export function pageListener(services: Gate): Listener {
  const { basePath } = services.config;
  const gate = new Hono<AppEnv>()
    .onError(answerError)
    // Next would tidy these too, with a redirect that leaves the base path out.
    .use(async (c, next) => {
      const { pathname, search } = new URL(c.req.url);
      const tidy = `/${pathname.split('/').filter(Boolean).join('/')}`;
      return tidy === pathname ? next() : c.redirect(basePath + tidy + search, 308);
    })
    .get(
      ASSETS,
      except((c) => basePath !== '' && LOADER.test(c.req.path), serveAsset),
    )
    .get('/', allow('read'), (c) => c.redirect(basePath + paths.inbox(), 307))
    .all('*', except(PUBLIC, allow('read')), (c) => c.body(null, ADMITTED));
  let loading: Promise<Listener> | undefined;
  return getRequestListener(
    async (request, node) => {
      const verdict = await gate.fetch(request, { services });
      if (verdict.status !== ADMITTED) return verdict;
      const { incoming, outgoing } = node as HttpBindings;
      loading ??= loadNext(basePath);
      protectPage(incoming, outgoing);
      await (await loading)(incoming, outgoing);
      return RESPONSE_ALREADY_SENT;
    },
    { errorHandler: (error) => answerFailure(services, error) },
  );
}
