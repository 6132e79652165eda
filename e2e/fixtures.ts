import { test as base, type Page } from '@playwright/test';
import type { UserRole } from '@/lib/domain/roles';
import { type ServerOptions, startServer, type TestServer } from '@/test/server';
import type { Engine } from '@/test/store';

interface Fixtures {
  /** Choose with `test.use({ engine, serverOptions })`. */
  engine: Engine;
  serverOptions: ServerOptions;
  /** An empty server for this test alone. `page.goto('/runs')` reaches it. */
  server: TestServer;
  /** Signs the test's page in as a new user with this role, and returns it. */
  signIn(role: UserRole, name?: string): Promise<Page>;
}

export const test = base.extend<Fixtures>({
  engine: ['postgres', { option: true }],
  serverOptions: [{}, { option: true }],
  server: async ({ engine, serverOptions }, use) => {
    const server = await startServer(engine, serverOptions);
    await use(server);
    await server.kill();
  },
  baseURL: ({ server }, use) => use(server.url),
  signIn: ({ page, server }, use) =>
    use(async (role, name) => {
      const [cookie, value] = (await server.createUser(role, name)).headers.cookie.split('=');
      await page.context().addCookies([{ name: cookie, value, url: server.url }]);
      return page;
    }),
});
