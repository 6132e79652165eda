import { BATCHES } from '@/lib/api/batches/routes';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { listBatches, listBatchRuns, readBatch } from './batch-views';
import { confirmBatch, previewBatch, retryBatch } from './finish-batch';

export function batchRoutes({ database, tools }: Kernel): App {
  return serve(BATCHES, {
    'GET /api/batches': ({ actor }) => listBatches({ database, tools, actor }),
    'POST /api/batches': async ({ c, actor, query }) =>
      readBatch(
        { database, tools, actor },
        await previewBatch({ database, tools, actor }, query, new URL(c.req.url).search),
      ),
    'GET /api/batches/:id': ({ actor, id }) => readBatch({ database, tools, actor }, id),
    'GET /api/batches/:id/runs': ({ actor, id, query }) => listBatchRuns({ database, tools, actor }, id, query),
    'POST /api/batches/:id/confirm': ({ actor, id, body }) =>
      confirmBatch(database, actor, id, body).then(() => readBatch({ database, tools, actor }, id)),
    'POST /api/batches/:id/retry': ({ actor, id }) =>
      retryBatch(database, actor, id).then(() => readBatch({ database, tools, actor }, id)),
  });
}
