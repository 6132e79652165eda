/** Small reads for the command line and for programs. */
import { DOCUMENT, RUN_IDS } from '@/lib/api/server-routes';
import { findRun } from '@/lib/server/ledger/find-run';
import { type App, serve } from '@/lib/server/platform/http/serve';
import type { Services } from './services';

export function smallRoutes({ config, database }: Services): App {
  let document: string | undefined;
  return serve(
    { ...RUN_IDS, ...DOCUMENT },
    {
      'GET /api/run-id': async ({ actor, query }) => ({ id: await findRun(database, query.given, actor.projects) }),
      async 'GET /api/openapi.json'({ c }) {
        document ??= (await import('@/lib/server/openapi/document')).openApiDocument(config.publicUrl ?? '/');
        return c.body(document, 200, { 'content-type': 'application/json' });
      },
    },
  );
}
