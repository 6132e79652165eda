/** Mounts declared routes. Each gets its gate, then its address, query and body are checked, and then its handler runs. */
import { type Context, Hono } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { z } from 'zod';
import type { Out, ParamsIn, Route, Routes } from '@/lib/api/route';
import { type Progress, wholeNumber } from '@/lib/api/vocabulary';
import type { Actor } from '@/lib/domain/access/roles';
import { runId } from '@/lib/domain/log/event-schema';
import { allow, allowAnyone, NAMES_A_RUN } from './allow';
import { check, parseBody, parseQuery } from './body';
import type { AppEnv } from './env';
import { withProgress } from './streams';

/** The address's parameters by name, with the query and the body once they are read. */
export type Asked<Path, Declared> = { [Name in ParamsIn<Path>]: Name extends 'id' ? string : number } & {
  c: Context<AppEnv>;
  actor: Declared extends { needs: 'nothing' } ? undefined : Actor;
  place: 'seq' extends ParamsIn<Path> ? { runId: string; seq: number } : undefined;
  query: Out<Declared, 'query'>;
  body: Out<Declared, 'body'>;
};

type Work<Result> = (report: (progress: Progress) => void) => Promise<Result>;

/** Long work is returned unstarted, and anything but JSON as a `Response`. A route with no answer gives 204. */
type Answer<Declared> = Declared extends { result: z.ZodType }
  ? Work<Out<Declared, 'result'>>
  : Declared extends { answer: z.ZodType }
    ? Out<Declared, 'answer'> | Response
    : Declared extends { answer: string }
      ? Response
      : unknown;

type Handlers<Table> = {
  [Key in keyof Table]: (asked: Asked<Key, Table[Key]>) => Answer<Table[Key]> | Promise<Answer<Table[Key]>>;
};

export type App = Hono<AppEnv>;

/** An `id` is a UUID, and any other parameter a position. */
export function paramsOf(path: string): z.ZodObject {
  const id = NAMES_A_RUN.test(path) ? runId : z.uuid('must be a UUID');
  const names = [...path.matchAll(/:(\w+)/g)].map(([, name]) => name);
  return z.object(Object.fromEntries(names.map((name) => [name, name === 'id' ? id : wholeNumber])));
}

export function serve<Table extends Routes>(routes: Table, handlers: NoInfer<Handlers<Table>>): App {
  const app = new Hono<AppEnv>();
  for (const [key, { needs, query, body, answer, result, statuses }] of Object.entries<Route>(routes)) {
    const [method = '', path = ''] = key.split(' ');
    const params = paramsOf(path);
    const handle = handlers[key as keyof Table] as (asked: object) => unknown;
    app.on(method, path, needs === 'nothing' ? allowAnyone : allow(needs), async (c) => {
      const named = check('The address is not valid', params, c.req.param());
      const given = await handle({
        ...named,
        c,
        actor: c.var.actor,
        place: { runId: named.id, seq: named.seq },
        query: query && parseQuery(c, query),
        body: typeof body === 'object' ? await parseBody(c, body) : undefined,
      });
      if (result) return withProgress(c, given as Work<unknown>);
      if (typeof answer === 'string' || given instanceof Response) return given as Response;
      return answer ? c.json(given as object, statuses?.[0] as ContentfulStatusCode) : c.body(null, 204);
    });
  }
  return app;
}
