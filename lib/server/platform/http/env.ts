import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Actor } from '@/lib/domain/access/roles';
import type { Config } from '@/lib/server/platform/config';
import type { Database } from '@/lib/server/platform/db/database';
import type { Jobs } from '@/lib/server/platform/jobs';
import type { Log } from '@/lib/server/platform/log';

/** The long-lived parts of a server that know nothing of runs. */
export interface Platform {
  config: Config;
  log: Log;
  database: Database;
  jobs: Jobs;
  /** Aborted when the server is asked to stop. Whatever waits for news then answers at once. */
  draining: AbortController;
}

/** What `allow` asks before it lets a request in. */
export interface Gate extends Platform {
  sessions: { actorOf(cookie: string): Promise<Actor | undefined> };
  tokens: { actorOf(header: string): Promise<Actor | undefined> };
  /** Undefined if there is no such run. */
  projectOfRun(id: string): Promise<string | undefined>;
  tools: { refresh(): Promise<unknown> };
}

export interface AppEnv {
  Bindings: {
    services: Gate;
    /** Absent when a page calls `/api` in process. */
    incoming?: IncomingMessage;
    outgoing?: ServerResponse;
  };
  Variables: {
    /** Set by `allow`. */
    actor: Actor;
  };
}
