/** A run's decision graph. */

import { Hono } from 'hono';
import { edgeParams, graphQuery } from '@/lib/api/runs/graph';
import { runParams } from '@/lib/api/vocabulary';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { allow } from '@/lib/server/platform/http/allow';
import { parseParams, parseQuery, placeOf } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { readerOf } from '@/lib/server/visibility/payloads';
import { edgeValues, graphView, writeSources } from './graph-view';
import { runReport } from './read-graph';

export function graphRoutes(services: Kernel): Hono<AppEnv> {
  const read = allow('read');

  return new Hono<AppEnv>()
    .get('/graphs/:id', read, async (c) =>
      c.json(await graphView(readerOf(services, c), parseParams(c, runParams).id, parseQuery(c, graphQuery))),
    )
    .get('/graphs/:id/report', read, async (c) =>
      c.json(await runReport(readerOf(services, c), parseParams(c, runParams).id)),
    )
    .get('/graphs/:id/edges/:consumer/:source', read, async (c) => {
      const { id, consumer, source } = parseParams(c, edgeParams);
      return c.json(await edgeValues(readerOf(services, c), id, consumer, source));
    })
    .get('/graphs/:id/sources/:seq', read, async (c) => {
      return c.json(await writeSources(readerOf(services, c), placeOf(c)));
    });
}
