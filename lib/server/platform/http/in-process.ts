/**
 * How a page reads `/api` without a network hop. Next evaluates its own copy of every module, so the handler is
 * passed through `globalThis`, and this file imports nothing.
 */
type Handler = (request: Request) => Response | Promise<Response>;

const HANDLER = Symbol.for('drydock.api');
const shared = globalThis as { [HANDLER]?: Handler };

export function offerInProcess(handler: Handler): void {
  shared[HANDLER] = handler;
}

/** GETs `path` as the visitor whose request headers these are: `fetchInProcess(path, await headers())`. */
export async function fetchInProcess(path: string, visitor: Pick<Headers, 'get'>): Promise<Response> {
  const handler = shared[HANDLER];
  if (!handler) throw new Error('Pages are served by `drydock serve`, not by Next alone.');
  const headers = new Headers();
  for (const name of ['cookie', 'authorization']) {
    const value = visitor.get(name);
    if (value) headers.set(name, value);
  }
  return handler(new Request(new URL(path, 'http://localhost'), { headers }));
}
