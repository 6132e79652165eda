/** One process and one port: Hono for the protocol and the API, and Next for the pages. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { stripBasePath } from '@/lib/server/platform/http/base-path';
import { readiness } from '@/lib/server/platform/http/draining';
import { offerInProcess } from '@/lib/server/platform/http/in-process';
import { pageListener } from '@/lib/server/platform/pages/pages';
import { APP_PATHS, createApp } from './app';
import type { Services } from './services';

export interface Listening {
  /** Reaches the server from its own machine. */
  url: string;
  /** Ends live feeds and long polls, finishes the requests in flight, and stops listening. */
  close(): Promise<void>;
}

/** Beside other servers, one that is stopping goes on answering for this long, while a balancer notices `/readyz`. */
const HANDOVER_MS = 2000;
/** How long requests in flight then get to finish. The two fit in the 10 s that Docker allows before it kills. */
const CLOSING_GRACE_MS = 6000;

const READY_PATH = /^\/readyz(?:\?|$)/;

function localUrl({ address, family, port }: AddressInfo): string {
  if (address === '0.0.0.0' || address === '::') return `http://127.0.0.1:${port}`;
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}

export async function listen(services: Services): Promise<Listening> {
  const app = createApp(services);
  offerInProcess((request) => app.fetch(request, { services }));
  const { signal: draining } = services.draining;
  const api = getRequestListener((request, node) => {
    const { incoming, outgoing } = node as HttpBindings;
    return app.fetch(request, { services, incoming, outgoing });
  });
  const ready = getRequestListener(() => readiness(services));
  const pages = pageListener(services);

  function listenerFor(url: string): typeof pages {
    if (APP_PATHS.test(url)) return api;
    return READY_PATH.test(url) ? ready : pages;
  }

  // Counted here, because Node takes a connection that a browser opened ahead of need for a busy one.
  let inFlight = 0;
  const answered = (): void => void inFlight--;

  // Longer than clients and proxies keep an idle connection, so that they close it and never send into a closing one.
  const server = createServer({ keepAliveTimeout: 75_000 }, (request, response) => {
    stripBasePath(services.config.basePath, request);
    inFlight++;
    response.on('close', answered);
    if (draining.aborted) response.setHeader('connection', 'close');
    void listenerFor(request.url ?? '')(request, response);
  });
  await once(server.listen(services.config.port, services.config.host), 'listening');

  return {
    url: localUrl(server.address() as AddressInfo),
    async close() {
      services.draining.abort();
      if (services.ledger.hasPeers()) await sleep(HANDOVER_MS);
      const closed = once(server.close(), 'close');
      const deadline = performance.now() + CLOSING_GRACE_MS;
      while (inFlight > 0 && performance.now() < deadline) await sleep(5);
      if (inFlight > 0) services.log.warn({ requests: inFlight }, 'requests outlasted the shutdown, and were cut');
      server.closeAllConnections();
      await closed;
    },
  };
}
