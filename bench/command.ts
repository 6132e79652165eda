import { expect } from '@playwright/test';
import { runCli, type TestServer } from '@/test/server';

/** Runs a `drydock` command against a server. One that fails would be timed as quick, so it must succeed. */
export async function command(server: TestServer, args: string[]): Promise<void> {
  const { code, stderr } = await runCli(args, { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });
  expect(code, stderr).toBe(0);
}
