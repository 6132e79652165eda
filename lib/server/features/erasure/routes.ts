import { ERASURE } from '@/lib/api/audit/routes';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { countErasable, eraseClosedBefore, eraseFamily } from './erase';

const DAY_MS = 86_400_000;

export function erasureRoutes(services: Kernel): App {
  return serve(ERASURE, {
    'POST /api/runs/:id/erase': ({ actor, id, body }) => eraseFamily(services, actor, id, body.reason),
    async 'GET /api/erasure'({ query }) {
      const before = Date.now() - query.days * DAY_MS;
      return { before, count: await countErasable(services.database, before) };
    },
    'POST /api/erasure':
      ({ actor, body }) =>
      (report) =>
        eraseClosedBefore(services, actor, body, report),
  });
}
