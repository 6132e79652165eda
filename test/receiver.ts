/** A local alert endpoint that keeps what it is sent. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import type { TestServer } from './server';

type Answer = { status: number; headers?: Record<string, string> };

/** While its `status` is 200, `answer` may give another for each request. */
export async function addReceiver(
  server: TestServer,
  settings = {},
  answer = (_json, _body): Answer | undefined => undefined,
) {
  const http = createServer(async (request, response) => {
    const body = await text(request);
    const { status, headers } = (receiver.status === 200 && answer(JSON.parse(body), body)) || receiver;
    receiver.all.push({
      status,
      at: performance.now(),
      body,
      json: JSON.parse(body),
      headers: request.headers,
      path: request.url,
    });
    if (status) response.writeHead(status, { location: '/elsewhere', ...headers }).end();
  }).unref();
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(http.address() as { port: number }).port}/hook`;
  const added = await server.request('POST', '/api/alerts/endpoints', { body: { name: 'On call', url, ...settings } });
  const receiver = {
    ...added.json,
    /** What it answers. With 0, it never does. */
    status: 200,
    all: [] as { status; at; body; json; headers; path }[],
    /** The alerts that it accepted about this run. */
    about: (id: string) => receiver.all.filter(({ status, body }) => status > 0 && status < 300 && body.includes(id)),
    typesAbout: (id: string) => receiver.about(id).map(({ json }) => json.type ?? json.event_action),
    test: async () => (await server.request('POST', `/api/alerts/endpoints/${receiver.id}/test`)).json,
    remove: () => server.request('DELETE', `/api/alerts/endpoints/${receiver.id}`),
  };
  return receiver;
}
