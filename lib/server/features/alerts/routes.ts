import { ALERTS } from '@/lib/api/alerts/routes';
import { originOf } from '@/lib/server/features/access/routes';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { readerOf } from '@/lib/server/visibility/payloads';
import { addEndpoint, readAlertSettings, removeEndpoint, testEndpoint } from './endpoints';

export function alertRoutes(services: Kernel): App {
  const { db } = services.database;
  return serve(ALERTS, {
    'GET /api/alerts': ({ actor }) => readAlertSettings(readerOf(services, actor)),
    'POST /api/alerts/endpoints': ({ c, actor, body }) => addEndpoint(db, actor, body, originOf(c)),
    'DELETE /api/alerts/endpoints/:id': ({ actor, id }) => removeEndpoint(db, actor, id),
    'POST /api/alerts/endpoints/:id/test': ({ actor, id }) => testEndpoint(services, actor, id),
  });
}
