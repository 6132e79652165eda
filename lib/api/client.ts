/** Hono's client over the declared routes. It imports only their types, so a page that uses it loads no zod. */
import type { Hono } from 'hono';
import { hc, type InferRequestType, type InferResponseType } from 'hono/client';
import { withQuery } from './base-path';
import type { In, Out, ParamsIn } from './route';
import type { ConsoleRoutes } from './routes';

type Key = keyof ConsoleRoutes;
type PathOf<Each> = Each extends `${string} ${infer Path}` ? Path : never;

type Endpoint<Path, Declared> = {
  input: { param: Record<ParamsIn<Path>, string | number>; query: In<Declared, 'query'>; json: In<Declared, 'body'> };
  output: Out<Declared, Declared extends { result: unknown } ? 'result' : 'answer'>;
  outputFormat: 'json';
  status: 200;
};

type Schema = {
  [Path in PathOf<Key>]: {
    [Each in Key as Each extends `${infer Method} ${Path}` ? `$${Lowercase<Method>}` : never]: Endpoint<
      Path,
      ConsoleRoutes[Each]
    >;
  };
};

export const { api } = hc<Hono<object, Schema>>('/');

type MethodsOf<Node> = keyof Node & ('$get' | '$post' | '$patch' | '$delete');
type Input<Node, Part extends string> =
  InferRequestType<Node[MethodsOf<Node>]> extends Record<Part, infer Value> ? Value : never;
type Query<Node> = { [Name in keyof NonNullable<Input<Node, 'query'>>]?: string | number | null };

/** A path that knows, as a type only, what each method takes and gives there. It is also its answer's key in a cache. */
export type Address<Node> = string & {
  readonly methods: {
    [Method in MethodsOf<Node>]: {
      body: InferRequestType<Node[Method]> extends { json: infer Body } ? Body : never;
      answer: InferResponseType<Node[Method]>;
    };
  };
};

export type Readable<Answer> = string & { readonly methods: { $get: { answer: Answer } } };
export type Postable<Body, Answer> = string & { readonly methods: { $post: { body: Body; answer: Answer } } };
export type Changeable = string & { readonly methods: { $patch: unknown } | { $delete: unknown } };
export type BodyAt<Path> = Path extends Postable<infer Body, unknown> ? Body : never;

/** `at(api.runs[':id'].steps, { id }, { from: 50 })`. Parts of the query that have no value are left out. */
export function at<Node extends { $path(given: never): string }>(
  node: Node,
  ...[params, query]: keyof Input<Node, 'param'> extends never
    ? [params?: Record<string, never>, query?: Query<Node>]
    : [params: Input<Node, 'param'>, query?: Query<Node>]
): Address<Node> {
  // As text, because Hono leaves out a parameter that is 0.
  const param = Object.fromEntries(Object.entries(params ?? {}).map(([name, value]) => [name, String(value)]));
  return withQuery(node.$path({ param } as never), query as Parameters<typeof withQuery>[1]) as Address<Node>;
}
