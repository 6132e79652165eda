/** A run's decision graph. */
import { type Context, Hono } from 'hono';
import { edgeParams, graphQuery } from '@/lib/api/graph';
import { runParams } from '@/lib/api/runs';
import { stepParams } from '@/lib/api/timeline';
import { edgeValues, graphView, writeSources } from '@/lib/server/queries/graph-view';
import type { Reader } from '@/lib/server/queries/payloads';
import { runReport } from '@/lib/server/queries/read-graph';
import type { Services } from '@/lib/server/services';
import { allow } from './allow';
import { parseParams, parseQuery } from './body';
import type { AppEnv } from './env';

export function graphRoutes({ database, tools }: Services): Hono<AppEnv> {
  const read = allow('read');
  const reader = (c: Context<AppEnv>): Reader => ({ database, tools, actor: c.var.actor });

  return new Hono<AppEnv>()
    .get('/graphs/:id', read, async (c) =>
      c.json(await graphView(reader(c), parseParams(c, runParams).id, parseQuery(c, graphQuery))),
    )
    .get('/graphs/:id/report', read, async (c) => c.json(await runReport(reader(c), parseParams(c, runParams).id)))
    .get('/graphs/:id/edges/:consumer/:source', read, async (c) => {
      const { id, consumer, source } = parseParams(c, edgeParams);
      return c.json(await edgeValues(reader(c), id, consumer, source));
    })
    .get('/graphs/:id/sources/:seq', read, async (c) => {
      const { id, seq } = parseParams(c, stepParams);
      return c.json(await writeSources(reader(c), { runId: id, seq }));
    });
}
