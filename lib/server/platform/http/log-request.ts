import type { Context } from 'hono';
import { routePath } from 'hono/route';
import { runId } from '@/lib/domain/log/event-schema';

/** What the log may say of a request. Its address is left out, since a sender can put anything there. */
export function requestFacts(c: Context): { route: string; id?: string } {
  return { route: `${c.req.method} ${routePath(c)}`, id: runId.safeParse(c.req.param('id')).data };
}
