import { Hono } from 'hono';
import { idParams } from '@/lib/api/access/access';
import { originOf } from '@/lib/server/features/access/routes';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { allow } from '@/lib/server/platform/http/allow';
import { parseBody, parseParams } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { readerOf } from '@/lib/server/visibility/payloads';
import { addEndpoint, endpointBody, readAlertSettings, removeEndpoint, testEndpoint } from './endpoints';

export function alertRoutes(services: Kernel): Hono<AppEnv> {
  const { db } = services.database;
  const admin = allow('administer');
  return new Hono<AppEnv>()
    .get('/alerts', admin, async (c) => c.json(await readAlertSettings(readerOf(services, c))))
    .post('/alerts/endpoints', admin, async (c) =>
      c.json(await addEndpoint(db, c.var.actor, await parseBody(c, endpointBody), originOf(c)), 201),
    )
    .delete('/alerts/endpoints/:id', admin, async (c) => {
      await removeEndpoint(db, c.var.actor, parseParams(c, idParams).id);
      return c.body(null, 204);
    })
    .post('/alerts/endpoints/:id/test', admin, async (c) =>
      c.json(await testEndpoint(services, parseParams(c, idParams).id)),
    );
}
