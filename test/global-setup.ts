/** Runs once before Vitest's or Playwright's tests. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { preparePython } from '@/examples/expenses/python';
import { buildServer } from '@/scripts/stale.mjs';
import { startCluster } from './postgres';

export default async function setup() {
  await buildServer();
  preparePython();
  const dir = mkdtempSync(join(tmpdir(), 'drydock-test-'));
  process.env.TEST_DIR = dir;
  const stopCluster = await startCluster({ durable: process.env.BENCHMARK === '1' });
  return async () => {
    await stopCluster();
    rmSync(dir, { recursive: true, force: true });
  };
}
