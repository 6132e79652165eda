/** Everything but the pages: the list of routes, and the one place where a refusal becomes an HTTP answer. */
import { type Context, Hono } from 'hono';
import { type ErrorBody, STATUS_OF } from '@/lib/api/errors';
import { isRefusal, Refusal } from '@/lib/domain/refusal';
import { printJson } from '@/lib/json/print';
import type { Services } from '@/lib/server/services';
import { accessRoutes } from './access-routes';
import { alertRoutes } from './alert-routes';
import { auditRoutes } from './audit-routes';
import { batchRoutes } from './batch-routes';
import { caseRoutes } from './case-routes';
import type { AppEnv } from './env';
import { exportRoutes } from './export-routes';
import { graphRoutes } from './graph-routes';
import { importRoutes } from './import-routes';
import { liveRoutes } from './live-routes';
import { lookupRoutes } from './lookup-routes';
import { runRoutes } from './run-routes';
import { sdkRoutes } from './sdk-routes';
import { sessionRoutes } from './session-routes';
import { clientRunRoutes } from './v1/client-run-routes';
import { operatorRoutes } from './v1/operator-routes';

/** Requests for these paths are answered here, and all others by Next. */
export const APP_PATHS = /^\/(?:v1|api|healthz)(?:[/?]|$)/;

function answerError(error: Error, c: Context<AppEnv>): Response {
  const headers = { 'content-type': 'application/json' };
  if (isRefusal(error)) {
    const { code, message, details } = error;
    return c.body(printJson({ error: { code, message, details } } satisfies ErrorBody), STATUS_OF[code], headers);
  }
  c.env.services.log.error({ error, method: c.req.method, path: c.req.path }, 'a request failed');
  const message = 'The server failed to answer. Its log has the cause.';
  return c.body(printJson({ error: { code: 'internal', message } } satisfies ErrorBody), 500, headers);
}

export function createApp(services: Services): Hono<AppEnv> {
  const app = new Hono<AppEnv>();
  app.onError(answerError);
  app.notFound((c) => answerError(new Refusal('not_found', `There is no ${c.req.method} ${c.req.path}.`), c));

  app.route('/v1', clientRunRoutes(services));
  app.route('/v1', operatorRoutes(services));

  app.use('/api/*', (c, next) => {
    c.header('cache-control', 'no-store');
    return next();
  });
  app.route('/api', sessionRoutes(services));
  app.route('/api', accessRoutes(services));
  app.route('/api', runRoutes(services));
  app.route('/api', graphRoutes());
  app.route('/api', batchRoutes(services));
  app.route('/api', liveRoutes(services));
  app.route('/api', lookupRoutes(services));
  app.route('/api', caseRoutes(services));
  app.route('/api', sdkRoutes(services));
  app.route('/api', alertRoutes(services));
  app.route('/api', auditRoutes(services));
  app.route('/api', exportRoutes(services));
  app.route('/api', importRoutes(services));

  app.get('/healthz', async (c) => {
    await services.database.query('select 1');
    return c.json({ status: 'ok' });
  });

  return app;
}
