/** A run's decision graph. */
import { Hono } from 'hono';
import { edgeParams, graphQuery } from '@/lib/api/graph';
import { runParams } from '@/lib/api/runs';
import { edgeValues, graphView, writeSources } from '@/lib/server/queries/graph-view';
import { runReport } from '@/lib/server/queries/read-graph';
import { allow, readerOf } from './allow';
import { parseParams, parseQuery, placeOf } from './body';
import type { AppEnv } from './env';

export function graphRoutes(): Hono<AppEnv> {
  const read = allow('read');

  return new Hono<AppEnv>()
    .get('/graphs/:id', read, async (c) =>
      c.json(await graphView(readerOf(c), parseParams(c, runParams).id, parseQuery(c, graphQuery))),
    )
    .get('/graphs/:id/report', read, async (c) => c.json(await runReport(readerOf(c), parseParams(c, runParams).id)))
    .get('/graphs/:id/edges/:consumer/:source', read, async (c) => {
      const { id, consumer, source } = parseParams(c, edgeParams);
      return c.json(await edgeValues(readerOf(c), id, consumer, source));
    })
    .get('/graphs/:id/sources/:seq', read, async (c) => {
      return c.json(await writeSources(readerOf(c), placeOf(c)));
    });
}
