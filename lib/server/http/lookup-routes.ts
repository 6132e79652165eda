/** Small reads for settings and the command line. */
import { Hono } from 'hono';
import { runIdQuery } from '@/lib/api/runs';
import { findRun } from '@/lib/server/queries/find-run';
import { listTools } from '@/lib/server/queries/tool-list';
import type { Services } from '@/lib/server/services';
import { allow } from './allow';
import { parseQuery } from './body';
import type { AppEnv } from './env';

export function lookupRoutes({ config, database, tools }: Services): Hono<AppEnv> {
  let document: string | undefined;
  return new Hono<AppEnv>()
    .get('/run-id', allow('readLogs'), async (c) =>
      c.json({ id: await findRun(database, parseQuery(c, runIdQuery).given) }),
    )
    .get('/openapi.json', allow('readLogs'), async (c) => {
      document ??= (await import('./openapi/document')).openApiDocument(config.publicUrl ?? '/');
      return c.body(document, 200, { 'content-type': 'application/json' });
    })
    .get('/tools', allow('read'), async (c) => c.json(await listTools({ database, tools })));
}
