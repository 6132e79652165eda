import type { PostgresJsDatabase } from 'drizzle-orm/postgres-js';
import type { Sql } from 'postgres';

export type Engine = 'embedded' | 'postgres';
export type Db = PostgresJsDatabase;
export type Transaction = Parameters<Parameters<Db['transaction']>[0]>[0];
export type Executor = Pick<Db, 'execute'>;

export interface Database {
  engine: Engine;
  db: Db;
  /** One prepared statement in its own commit, with rows as arrays. `int8` and `count(*)` arrive as strings. */
  query<Row extends unknown[] = unknown[]>(text: string, params?: readonly unknown[]): Promise<Row[]>;
  /** This store's own name for a channel, to give to `pg_notify`. */
  channel(name: string): string;
  /** Behind a pooler, `listen` hears nothing, so other servers may be at work unannounced. */
  cannotListen: boolean;
  /** Calls `hear` with each notification on a channel, on a connection of its own that is made again if lost. Postgres only. */
  listen(name: string, hear: (payload: string) => void): Promise<unknown>;
  /** Resolves, with the cause, if the engine stops for good. The process must then exit. */
  failure: Promise<Error>;
  close(): Promise<void>;
}

export interface Connection {
  client: Sql;
  failure: Promise<Error>;
  close(): Promise<void>;
}

export const queryOn =
  (client: Sql): Database['query'] =>
  (text, params = []) =>
    client.unsafe(text, params as never[], { prepare: true }).values() as never;
