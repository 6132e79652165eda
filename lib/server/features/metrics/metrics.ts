/** Prometheus metrics. Every label's value comes from a list in the code, and none from a request or a run. */

import type { Context, Next } from 'hono';
import { routePath } from 'hono/route';
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { CAUSES, causesWhere } from '@/lib/domain/driving/causes';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { storeTime } from '@/lib/server/platform/clock';
import { version } from '@/package.json';
import { COUNT_LIMIT, readBacklog } from './backlog';

export interface Metrics {
  contentType: string;
  /** Middleware. A streamed answer is timed to its headers. */
  time(c: Context, next: Next): Promise<void>;
  scrape(): Promise<string>;
}

const PARKED_WRITE = causesWhere(({ inbox }) => inbox === 'parked' || inbox === 'held');
const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5];
/** These are gauges with a counter's suffix, which Prometheus's linter refuses. Each is the sum of another. */
const MISNAMED = ['handles', 'requests', 'resources'].map((what) => `nodejs_active_${what}_total`);

export function createMetrics({ database, ledger }: Kernel): Metrics {
  const registry = new Registry();
  const named = (name: string, help: string): { name: string; help: string; registers: Registry[] } => ({
    name: `drydock_${name}`,
    help,
    registers: [registry],
  });
  const gauge = (name: string, help: string, labelNames: string[] = []): Gauge =>
    new Gauge({ ...named(name, help), labelNames });

  collectDefaultMetrics({ register: registry });
  for (const name of MISNAMED) registry.removeSingleMetric(name);
  gauge('info', 'The release and the database engine.', ['version', 'engine']).set(
    { version, engine: database.engine },
    1,
  );

  const stopped = gauge('stopped_runs', `Runs that are parked, blocked or stalled, up to ${COUNT_LIMIT} for a cause.`, [
    'state',
    'cause',
  ]);
  const parked = gauge('parked_writes', 'Writes whose outcome a person must confirm.');
  const parkedAge = gauge('parked_write_age_seconds', 'Since the oldest parked write was recorded, or 0.');
  const failing = gauge(
    'failing_alerts',
    'Alerts that their receiver has not taken yet, or refused as invalid in the last hour.',
  );
  const broken = gauge('broken_runs', 'Runs that verification found broken.');

  const commits = new Counter(named('commits_total', 'Changes to a run that this server has committed.'));
  ledger.changes.subscribe(({ elsewhere }) => elsewhere || commits.inc());
  const requests = new Histogram({
    ...named('request_duration_seconds', 'Time to answer /v1 and /api.'),
    labelNames: ['route', 'status'],
    buckets: SECONDS,
  });
  const failures = new Counter(named('request_failures_total', 'Requests that were answered with status 500.'));

  return {
    contentType: registry.contentType,
    async time(c, next) {
      const began = performance.now();
      await next();
      const [pattern, { status }] = [routePath(c), c.res];
      if (status === 500) failures.inc();
      const route = pattern.endsWith('*') ? 'unknown' : `${c.req.method} ${pattern}`;
      requests.observe({ route, status: `${Math.floor(status / 100)}xx` }, (performance.now() - began) / 1000);
    },
    async scrape() {
      const backlog = await readBacklog(database);
      const now = storeTime();
      for (const [cause, count] of backlog.stopped) stopped.set({ state: CAUSES[cause].state, cause }, count);
      const writes = backlog.stopped.filter(([cause]) => PARKED_WRITE.includes(cause));
      parked.set(writes.reduce((sum, [, count]) => sum + count, 0));
      parkedAge.set(Math.max(0, ...writes.map(([, , oldest]) => now - (oldest ?? now))) / 1000);
      failing.set(backlog.failingAlerts);
      broken.set(backlog.brokenRuns);
      return registry.metrics();
    },
  };
}
