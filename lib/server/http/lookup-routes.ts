/** Small reads for settings and the command line. */
import { Hono } from 'hono';
import { z } from 'zod';
import type { ToolView } from '@/lib/api/tools';
import { findRun } from '@/lib/server/queries/find-run';
import type { Services } from '@/lib/server/services';
import { allow } from './allow';
import { parseQuery } from './body';
import type { AppEnv } from './env';

const findQuery = z.object({ given: z.string('is needed').min(1, 'must not be empty') });

export function lookupRoutes({ database, tools }: Services): Hono<AppEnv> {
  return new Hono<AppEnv>()
    .get('/run-id', allow('readLogs'), async (c) =>
      c.json({ id: await findRun(database, parseQuery(c, findQuery).given) }),
    )
    .get('/tools', allow('read'), (c) =>
      c.json<ToolView[]>(
        tools
          .list()
          .map(({ name, effect, trust_completion, require_equal, idempotency_key, on_crash, version, source }) => ({
            name,
            effect,
            trust_completion,
            require_equal,
            idempotency_key,
            on_crash,
            version,
            source,
          })),
      ),
    );
}
