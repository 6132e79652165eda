/** Runs once before Vitest's or Playwright's tests. */
import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openEmbedded } from '@/lib/server/db/embedded/engine';
import { buildServer } from '@/scripts/stale.mjs';
import { startCluster } from './postgres';
import { TEMPLATE } from './store';

export default async function setup() {
  await buildServer();
  const dir = mkdtempSync(join(tmpdir(), 'drydock-test-'));
  process.env.TEST_DIR = dir;
  if (!existsSync(join(TEMPLATE, 'database'))) {
    mkdirSync(TEMPLATE, { recursive: true });
    await (await openEmbedded(TEMPLATE)).close();
  }
  const stopCluster = await startCluster();
  return () => {
    stopCluster();
    rmSync(dir, { recursive: true, force: true });
  };
}
