/** Finishing all the threads that a filter matches. No batch resolves or abandons anything. */
import { Hono } from 'hono';
import { batchParams, batchRunsQuery, confirmBatchBody } from '@/lib/api/batches/batches';
import { runFilter } from '@/lib/api/runs/runs';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { allow } from '@/lib/server/platform/http/allow';
import { parseBody, parseParams, parseQuery } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { listBatches, listBatchRuns, readBatch } from './batch-views';
import { confirmBatch, previewBatch, retryBatch } from './finish-batch';

export function batchRoutes({ database, tools }: Kernel): Hono<AppEnv> {
  return new Hono<AppEnv>()
    .get('/batches', allow('read'), async (c) => c.json(await listBatches(database)))
    .post('/batches', allow('finish'), async (c) => {
      // Strict, because a misspelt filter would otherwise select every run.
      const filter = parseQuery(c, runFilter.strict());
      const id = await previewBatch({ database, tools, actor: c.var.actor }, filter, new URL(c.req.url).search);
      return c.json(await readBatch(database, id), 201);
    })
    .get('/batches/:id', allow('read'), async (c) => c.json(await readBatch(database, parseParams(c, batchParams).id)))
    .get('/batches/:id/runs', allow('read'), async (c) =>
      c.json(
        await listBatchRuns(
          { database, tools, actor: c.var.actor },
          parseParams(c, batchParams).id,
          parseQuery(c, batchRunsQuery),
        ),
      ),
    )
    .post('/batches/:id/confirm', allow('finish'), async (c) => {
      const { id } = parseParams(c, batchParams);
      await confirmBatch(database, c.var.actor, id, await parseBody(c, confirmBatchBody));
      return c.json(await readBatch(database, id));
    })
    .post('/batches/:id/retry', allow('finish'), async (c) => {
      const { id } = parseParams(c, batchParams);
      await retryBatch(database, c.var.actor, id);
      return c.json(await readBatch(database, id));
    });
}
