import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Actor } from '@/lib/domain/access/roles';
import type { Services } from '@/lib/server/services';

export interface AppEnv {
  Bindings: {
    services: Services;
    /** Absent when a page calls `/api` in process. */
    incoming?: IncomingMessage;
    outgoing?: ServerResponse;
  };
  Variables: {
    /** Set by `allow`. */
    actor: Actor;
  };
}
