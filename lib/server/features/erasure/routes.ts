import { Hono } from 'hono';
import { erasureBody, erasureQuery, reasonBody } from '@/lib/api/audit/audit-requests';
import { runParams } from '@/lib/api/vocabulary';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { allow } from '@/lib/server/platform/http/allow';
import { parseBody, parseParams, parseQuery } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { withProgress } from '@/lib/server/platform/http/streams';
import { countErasable, eraseClosedBefore, eraseFamily } from './erase';

const DAY_MS = 86_400_000;

export function erasureRoutes(services: Kernel): Hono<AppEnv> {
  const { database } = services;
  const admin = allow('administer');
  return new Hono<AppEnv>()
    .post('/runs/:id/erase', admin, async (c) => {
      await eraseFamily(services, c.var.actor, parseParams(c, runParams).id, (await parseBody(c, reasonBody)).reason);
      return c.body(null, 204);
    })
    .get('/erasure', admin, async (c) => {
      const before = Date.now() - parseQuery(c, erasureQuery).days * DAY_MS;
      return c.json({ before, count: await countErasable(database, before) });
    })
    .post('/erasure', admin, async (c) => {
      const body = await parseBody(c, erasureBody);
      return withProgress(c, (report) => eraseClosedBefore(services, c.var.actor, body, report));
    });
}
