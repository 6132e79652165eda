import type { IncomingMessage } from 'node:http';
import type { Actor } from '@/lib/domain/roles';
import type { Services } from '@/lib/server/services';

export interface AppEnv {
  Bindings: {
    services: Services;
    /** Absent when a page calls `/api` in process. */
    incoming?: IncomingMessage;
  };
  Variables: {
    /** Set by `allow`. */
    actor: Actor;
  };
}
