/** Small reads for settings and the command line. */
import { Hono } from 'hono';
import { runIdQuery } from '@/lib/api/runs/runs';
import { listTools } from '@/lib/server/features/tools/tool-list';
import { findRun } from '@/lib/server/ledger/find-run';
import { allow } from '@/lib/server/platform/http/allow';
import { parseQuery } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import type { Services } from './services';

export function lookupRoutes({ config, database, tools }: Services): Hono<AppEnv> {
  let document: string | undefined;
  return new Hono<AppEnv>()
    .get('/run-id', allow('readLogs'), async (c) =>
      c.json({ id: await findRun(database, parseQuery(c, runIdQuery).given) }),
    )
    .get('/openapi.json', allow('readLogs'), async (c) => {
      document ??= (await import('@/lib/server/openapi/document')).openApiDocument(config.publicUrl ?? '/');
      return c.body(document, 200, { 'content-type': 'application/json' });
    })
    .get('/tools', allow('read'), async (c) => c.json(await listTools({ database, tools })));
}
