/** How a route is declared. The server's handlers, the OpenAPI document and the clients' types all come from this. */
import type { z } from 'zod';
import type { Permission } from '@/lib/domain/access/roles';

export interface Route {
  summary: string;
  needs: Permission | 'nothing';
  query?: z.ZodObject;
  /** A schema of JSON, or another media type. */
  body?: z.ZodType | string;
  optionalBody?: true;
  /** Whether it takes `X-Drive-Token`, and must. */
  lease?: 'required' | 'optional';
  /** Of success: 200 with an answer and 204 without, unless given. Empty if it always refuses. */
  statuses?: readonly number[];
  /** A schema of JSON, another media type, or several. */
  answer?: z.ZodType | string | readonly (z.ZodType | string)[];
  /** For long work, which answers with lines of progress and then this. */
  result?: z.ZodType;
}

/** By `METHOD /path/:parameter`. Declare one with `satisfies`, which keeps each route's own types. */
export type Routes = Record<`${'GET' | 'POST' | 'PATCH' | 'DELETE'} /${string}`, Route>;

export const CREATED = { statuses: [201] };

type Parts = Omit<Route, 'summary' | 'needs'>;

/** Gives the function that declares a route behind this permission. */
function needs<Needs extends Route['needs']>(permission: Needs) {
  return <Given extends Parts = object>(summary: string, parts?: Given) =>
    ({ summary, needs: permission, ...parts }) as { summary: string; needs: Needs } & NoInfer<Given>;
}

export const anyone = needs('nothing');
export const signedIn = needs('read');
export const logReader = needs('readLogs');
export const agent = needs('drive');
export const finisher = needs('finish');
export const operator = needs('resolve');
export const auditor = needs('audit');
export const verifier = needs('verify');
export const monitor = needs('monitor');
export const manager = needs('manage');
export const admin = needs('administer');

/** A route that anyone who can see runs may call. */
export function read<Answer extends Route['answer'], Query extends z.ZodObject | undefined = undefined>(
  summary: string,
  answer: Answer,
  query?: Query,
): { summary: string; needs: 'read'; answer: Answer; query: NoInfer<Query> } {
  return { summary, needs: 'read', answer, query: query as Query };
}

export type ParamsIn<Path> = Path extends `${string}:${infer Rest}`
  ? Rest extends `${infer Name}/${infer More}`
    ? Name | ParamsIn<More>
    : Rest
  : never;

/** One part of a route, as it is sent (`In`) or once it has been read (`Out`). */
export type In<Declared, Part extends string> =
  Declared extends Record<Part, infer Schema extends z.ZodType> ? z.input<Schema> : undefined;
export type Out<Declared, Part extends string> =
  Declared extends Record<Part, infer Schema extends z.ZodType> ? z.output<Schema> : undefined;
