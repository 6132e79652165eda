/** Hands page requests to Next, which is loaded by the first of them: `/v1` and `/api` never wait for it or need it. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import { PACKAGE_ROOT } from '@/lib/server/package-root';
import type { Services } from '@/lib/server/services';

type Listener = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

async function loadNext(): Promise<Listener> {
  const { default: next } = await import('next');
  const app = next({ dev: false, dir: PACKAGE_ROOT });
  await app.prepare();
  return app.getRequestHandler();
}

export function pageListener({ log }: Services): Listener {
  let loading: Promise<Listener> | undefined;
  return async (request, response) => {
    try {
      loading ??= loadNext();
      await (await loading)(request, response);
    } catch (error) {
      log.error({ error }, 'a page failed');
      if (!response.headersSent) response.writeHead(500, { 'content-type': 'text/plain' });
      response.end('The console could not be shown. The server’s log has the cause.');
    }
  };
}
