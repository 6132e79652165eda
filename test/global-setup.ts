/** Runs once before Vitest's or Playwright's tests. */

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { preparePython } from '@/examples/expenses/python';
import { openDatabase } from '@/lib/server/platform/db/open';
import { buildServer } from '@/scripts/stale.mjs';
import { type PoolMode, startPgBouncer } from './pgbouncer';
import { startCluster } from './postgres';
import { createStore } from './store';

export default async function setup() {
  await buildServer();
  // Here, because the demo and the example's own test both use it, side by side.
  preparePython();
  const dir = mkdtempSync(join(tmpdir(), 'drydock-test-'));
  process.env.TEST_DIR = dir;
  const stopCluster = await startCluster({ durable: process.env.BENCHMARK === '1' });
  const template = await createStore('postgres');
  await (await openDatabase(template)).close();
  process.env.TEST_TEMPLATE_URL = template.databaseUrl;
  const pooler = process.env.PGBOUNCER ? await startPgBouncer(process.env.PGBOUNCER as PoolMode) : undefined;
  if (pooler) process.env.TEST_POOLER_PORT = `${pooler.port}`;
  return async () => {
    await pooler?.stop();
    await stopCluster();
    rmSync(dir, { recursive: true, force: true });
  };
}
