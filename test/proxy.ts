import { once } from 'node:events';
import { createServer, request as send } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { readStep } from '@/lib/api/driving/steps';

/** Gives a hook each step of a request in turn, as if it had a route of its own. */
async function anyStep(hook, path, body, answer?) {
  if (!hook || path !== '/api/steps') return hook?.(path, body, answer);
  const texts = answer?.text.split('\n');
  let cut = false;
  for (const [at, step] of body.split('\n').map(readStep).entries()) {
    const own =
      answer?.status === 200 ? { status: texts[at].startsWith('{"error"') ? 409 : 200, text: texts[at] } : answer;
    cut = (await hook(`/runs/${step.run}/${step.name}`, step.body, own)) || cut;
  }
  return cut;
}

/**
 * Stands between a client and `target`. `before` sees each request and `after` each one that has been answered;
 * when either returns true, the client's connection is cut instead.
 */
export async function startProxy(
  target: string,
  hooks: {
    before?(path: string, body: string): unknown;
    after?(path: string, body: string, answer: { status: number; text: string }): unknown;
  } = {},
) {
  const server = createServer(async (request, response) => {
    try {
      const { url: path, method, headers } = request;
      const body = await buffer(request);
      if (await anyStep(hooks.before, path, `${body}`)) return void response.destroy();
      const sent = send(target + path, { method, headers: { ...headers, host: new URL(target).host } });
      const [answer] = await once(sent.on('error', () => {}).end(body), 'response');
      const bytes = await buffer(answer);
      if (await anyStep(hooks.after, path, `${body}`, { status: answer.statusCode, text: `${bytes}` }))
        return void response.destroy();
      response.writeHead(answer.statusCode, answer.headers).end(bytes);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    hooks,
    cut: () => server.closeAllConnections(),
    close: () => server.close().closeAllConnections(),
  };
}
