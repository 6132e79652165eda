import { afterAll, beforeAll } from 'vitest';
import { type ServerOptions, startServer, type TestServer } from './server';
import type { Engine } from './store';

/** One server for the enclosing `describe`: `describe.each(ENGINES)('on %s', (engine) => { const server = useServer(engine) })`. */
export function useServer(engine: Engine, options?: ServerOptions): TestServer {
  let server: TestServer;
  beforeAll(async () => {
    server = await startServer(engine, options);
  });
  afterAll(() => server?.kill());
  return new Proxy({} as TestServer, { get: (_target, key) => server[key] });
}
