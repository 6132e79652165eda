import { BATCHES } from '@/lib/api/batches/routes';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { listBatches, listBatchRuns, readBatch } from './batch-views';
import { confirmBatch, previewBatch, retryBatch } from './finish-batch';

export function batchRoutes({ database, tools }: Kernel): App {
  return serve(BATCHES, {
    'GET /api/batches': () => listBatches(database),
    'POST /api/batches': async ({ c, actor, query }) =>
      readBatch(database, await previewBatch({ database, tools, actor }, query, new URL(c.req.url).search)),
    'GET /api/batches/:id': ({ id }) => readBatch(database, id),
    'GET /api/batches/:id/runs': ({ actor, id, query }) => listBatchRuns({ database, tools, actor }, id, query),
    'POST /api/batches/:id/confirm': ({ actor, id, body }) =>
      confirmBatch(database, actor, id, body).then(() => readBatch(database, id)),
    'POST /api/batches/:id/retry': ({ actor, id }) =>
      retryBatch(database, actor, id).then(() => readBatch(database, id)),
  });
}
