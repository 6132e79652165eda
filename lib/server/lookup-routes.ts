/** Small reads for settings and the command line. */
import { DOCUMENT, LOOKUPS } from '@/lib/api/server-routes';
import { listTools } from '@/lib/server/features/tools/tool-list';
import { findRun } from '@/lib/server/ledger/find-run';
import { type App, serve } from '@/lib/server/platform/http/serve';
import type { Services } from './services';

export function lookupRoutes({ config, database, tools }: Services): App {
  let document: string | undefined;
  return serve(
    { ...LOOKUPS, ...DOCUMENT },
    {
      'GET /api/run-id': async ({ actor, query }) => ({ id: await findRun(database, query.given, actor.projects) }),
      'GET /api/tools': () => listTools({ database, tools }),
      async 'GET /api/openapi.json'({ c }) {
        document ??= (await import('@/lib/server/openapi/document')).openApiDocument(config.publicUrl ?? '/');
        return c.body(document, 200, { 'content-type': 'application/json' });
      },
    },
  );
}
