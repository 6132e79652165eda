import { test as base, expect, type Page } from '@playwright/test';
import type { UserRole } from '@/lib/domain/access/roles';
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
  /** What the content security policy blocked. The test fails unless this is empty at its end. */
  violations: string[];
}

/**
 * Until React hydrates a page, its buttons look ready and do nothing. With this, every action and assertion on a locator
 * waits for hydration first, however the page was reached. `page.keyboard` does not, so assert something before using it.
 */
export async function waitingForHydration(page: Page) {
  // Playwright goes on once the locator matches nothing.
  await page.addLocatorHandler(page.locator('html:not([data-hydrated]):has(script[src*="/_next/"])'), async () => {});
  return page;
}

export const test = base.extend<Fixtures>({
  engine: ['postgres', { option: true }],
  serverOptions: [{}, { option: true }],
  server: async ({ engine, serverOptions }, use) => {
    const server = await startServer(engine, serverOptions);
    await use(server);
    await server.kill();
  },
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  violations: ({}, use) => use([]),
  context: async ({ context, violations }, use) => {
    await context.exposeFunction('reportViolation', (text: string) => violations.push(text));
    await context.addInitScript(() =>
      addEventListener('securitypolicyviolation', ({ violatedDirective, blockedURI, sourceFile }) =>
        window.reportViolation(`${violatedDirective}: ${blockedURI} in ${sourceFile}`),
      ),
    );
    await use(context);
    expect(violations, 'violations of the content security policy').toEqual([]);
  },
  page: async ({ page }, use) => use(await waitingForHydration(page)),
  baseURL: ({ server }, use) => use(server.url),
  signIn: ({ page, server }, use) =>
    use(async (role, name) => {
      const [cookie, value] = (await server.createUser(role, name)).headers.cookie.split('=');
      await page.context().addCookies([{ name: cookie, value, url: server.url }]);
      return page;
    }),
});
