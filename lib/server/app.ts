/** Everything but the pages: the list of routes, and the one place where a refusal becomes an HTTP answer. */
import { type Context, Hono } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { ErrorBody } from '@/lib/api/errors';
import { isRefusal, Refusal, STATUS_OF } from '@/lib/domain/refusal';
import { printJson } from '@/lib/json/print';
import { accessRoutes } from '@/lib/server/features/access/routes';
import { sessionRoutes } from '@/lib/server/features/access/session-routes';
import { ssoRoutes } from '@/lib/server/features/access/sso-routes';
import { alertRoutes } from '@/lib/server/features/alerts/routes';
import { exportRoutes } from '@/lib/server/features/audit/export-routes';
import { auditRoutes } from '@/lib/server/features/audit/routes';
import { backupRoutes } from '@/lib/server/features/backup/routes';
import { batchRoutes } from '@/lib/server/features/batches/routes';
import { caseRoutes } from '@/lib/server/features/cases/routes';
import { clientRunRoutes } from '@/lib/server/features/driving/protocol-routes';
import { sdkRoutes } from '@/lib/server/features/driving/sdk-routes';
import { erasureRoutes } from '@/lib/server/features/erasure/routes';
import { importRoutes } from '@/lib/server/features/import/routes';
import { metricsRoutes } from '@/lib/server/features/metrics/routes';
import { operatorRoutes } from '@/lib/server/features/protocol/routes';
import { providerRoutes } from '@/lib/server/features/providers/routes';
import { retentionRoutes } from '@/lib/server/features/retention/routes';
import { liveRoutes } from '@/lib/server/features/runs/live-routes';
import { runRoutes } from '@/lib/server/features/runs/routes';
import { statementRoutes } from '@/lib/server/features/statements/routes';
import { toolRoutes } from '@/lib/server/features/tools/routes';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { whileDraining } from '@/lib/server/platform/http/large-body';
import { requestFacts } from '@/lib/server/platform/http/log-request';
import { sayWhenToRetry } from '@/lib/server/platform/http/throttle';
import type { Services } from './services';
import { smallRoutes } from './small-routes';

/** Requests for these paths are answered here, and all others by Next. */
export const APP_PATHS = /^\/(?:v1|api|healthz|metrics)(?:[/?]|$)/;

function errorResponse(c: Context<AppEnv>, error: ErrorBody['error'], status: ContentfulStatusCode): Response {
  const { incoming } = c.env;
  const text = printJson({ error } satisfies ErrorBody);
  c.header('content-type', 'application/json');
  if (!incoming || incoming.complete || incoming.destroyed || incoming.method === 'HEAD') return c.body(text, status);
  const bytes = Buffer.from(text);
  return c.body(whileDraining(incoming, bytes), status, { 'content-length': `${bytes.length}` });
}

function answerError(error: Error, c: Context<AppEnv>): Response {
  if (isRefusal(error)) {
    const { code, message, details } = error;
    sayWhenToRetry(c, error);
    return errorResponse(c, { code, message, details }, STATUS_OF[code]);
  }
  c.env.services.log.error({ error, ...requestFacts(c) }, 'a request failed');
  const message = 'The server failed to answer. Its log has the cause.';
  return errorResponse(c, { code: 'internal', message }, 500);
}

export function createApp(services: Services): Hono<AppEnv> {
  const app = new Hono<AppEnv>();
  app.onError(answerError);
  app.notFound((c) => answerError(new Refusal('not_found', `There is no ${c.req.method} ${c.req.path}.`), c));

  app.route('/', metricsRoutes(services));
  app.route('/v1', clientRunRoutes(services));
  app.route('/v1', operatorRoutes(services));
  // Before the headers below, since setting one through Hono would slow every step.
  app.route('/api', sdkRoutes(services));

  app.use('/api/*', (c, next) => {
    c.header('cache-control', 'no-store');
    c.header('x-content-type-options', 'nosniff');
    return next();
  });
  app.route('/', sessionRoutes(services));
  app.route('/', ssoRoutes(services));
  app.route('/', accessRoutes(services));
  app.route('/', runRoutes(services));
  app.route('/', batchRoutes(services));
  app.route('/', liveRoutes(services));
  app.route('/', smallRoutes(services));
  app.route('/', toolRoutes(services));
  app.route('/', providerRoutes(services));
  app.route('/', caseRoutes(services));
  app.route('/', alertRoutes(services));
  app.route('/', auditRoutes(services));
  app.route('/', erasureRoutes(services));
  app.route('/', retentionRoutes(services));
  app.route('/', exportRoutes(services));
  app.route('/', statementRoutes(services));
  app.route('/', importRoutes(services));
  app.route('/', backupRoutes(services));

  app.get('/healthz', async (c) => {
    await services.database.query('select 1');
    return c.json({ status: 'ok' });
  });

  return app;
}
