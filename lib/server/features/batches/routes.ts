import { BATCHES } from '@/lib/api/batches/routes';
import type { Actor } from '@/lib/domain/access/roles';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { type Reader, readerOf } from '@/lib/server/visibility/payloads';
import { listBatches, listBatchRuns, readBatch } from './batch-views';
import { confirmBatch, previewBatch, retryBatch } from './finish-batch';

export function batchRoutes(services: Kernel): App {
  const { database } = services;
  const reader = (actor: Actor): Reader => readerOf(services, actor);
  return serve(BATCHES, {
    'GET /api/batches': ({ actor }) => listBatches(reader(actor)),
    'POST /api/batches': async ({ c, actor, query }) =>
      readBatch(reader(actor), await previewBatch(reader(actor), query, new URL(c.req.url).search)),
    'GET /api/batches/:id': ({ actor, id }) => readBatch(reader(actor), id),
    'GET /api/batches/:id/runs': ({ actor, id, query }) => listBatchRuns(reader(actor), id, query),
    'POST /api/batches/:id/confirm': ({ actor, id, body }) =>
      confirmBatch(database, actor, id, body).then(() => readBatch(reader(actor), id)),
    'POST /api/batches/:id/retry': ({ actor, id }) =>
      retryBatch(database, actor, id).then(() => readBatch(reader(actor), id)),
  });
}
