/** One process and one port: Hono for the protocol and the API, and Next for the pages. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import type { Services } from '@/lib/server/services';
import { APP_PATHS, createApp } from './app';
import { offerInProcess } from './in-process';
import { pageListener } from './pages';

export interface Listening {
  /** Reaches the server from its own machine. */
  url: string;
  close(): Promise<void>;
}

/** How long requests in progress get to finish. Live feeds never do, and are cut. */
const CLOSING_GRACE_MS = 1000;

function localUrl({ address, family, port }: AddressInfo): string {
  if (address === '0.0.0.0' || address === '::') return `http://127.0.0.1:${port}`;
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}

export async function listen(services: Services): Promise<Listening> {
  const app = createApp(services);
  offerInProcess((request) => app.fetch(request, { services }));
  const api = getRequestListener((request, node) =>
    app.fetch(request, { services, incoming: (node as HttpBindings).incoming }),
  );
  const pages = pageListener(services);

  // Longer than clients and proxies keep an idle connection, so that they close it and never send into a closing one.
  const server = createServer({ keepAliveTimeout: 75_000 }, (request, response) => {
    void (APP_PATHS.test(request.url ?? '') ? api : pages)(request, response);
  });
  await once(server.listen(services.config.port, services.config.host), 'listening');

  return {
    url: localUrl(server.address() as AddressInfo),
    async close() {
      const cut = setTimeout(() => server.closeAllConnections(), CLOSING_GRACE_MS);
      await once(server.close(), 'close');
      clearTimeout(cut);
    },
  };
}
