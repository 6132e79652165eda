/** `/metrics`. Nothing is loaded or counted until the first scrape, so a server that nobody scrapes pays nothing. */
import { Hono } from 'hono';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { allow } from '@/lib/server/platform/http/allow';
import type { AppEnv } from '@/lib/server/platform/http/env';
import type { Metrics } from './metrics';

/** Mount it before the routes that it is to time. */
export function metricsRoutes(services: Kernel): Hono<AppEnv> {
  let loading: Promise<Metrics> | undefined;
  let metrics: Metrics | undefined;
  return new Hono<AppEnv>()
    .use((c, next) => (metrics && c.env.incoming ? metrics.time(c, next) : next()))
    .get('/metrics', allow('monitor'), async (c) => {
      loading ??= import('./metrics').then(({ createMetrics }) => createMetrics(services));
      metrics = await loading;
      return c.body(await metrics.scrape(), 200, { 'content-type': metrics.contentType, 'cache-control': 'no-store' });
    });
}
