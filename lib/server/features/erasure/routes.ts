import { ERASURE } from '@/lib/api/erasure/routes';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { storeTime } from '@/lib/server/platform/clock';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { readerOf } from '@/lib/server/visibility/payloads';
import { countErasable, eraseClosedBefore, eraseWithCopies, planErasure } from './erase';
import { erasePerson, findPerson } from './person';

const DAY_MS = 86_400_000;

export function erasureRoutes(kernel: Kernel): App {
  return serve(ERASURE, {
    'GET /api/runs/:id/erasure': ({ actor, id }) => planErasure(readerOf(kernel, actor), id),
    'POST /api/runs/:id/erase': ({ actor, id, body }) => eraseWithCopies(kernel, actor, id, body.reason),
    async 'GET /api/erasure'({ actor, query }) {
      const before = storeTime() - query.days * DAY_MS;
      return { before, count: await countErasable(kernel.database, actor, before) };
    },
    'POST /api/erasure':
      ({ actor, body }) =>
      (report) =>
        eraseClosedBefore(kernel, actor, body, report),
    'POST /api/person/find':
      ({ actor, body }) =>
      (report) =>
        findPerson(kernel, actor, body.identifiers, report),
    'POST /api/person/erase':
      ({ actor, body }) =>
      (report) =>
        erasePerson(kernel, actor, body, report),
  });
}
