import { defineConfig } from '@playwright/test';
import base from '@/playwright.config';

/** What `npm run bench` runs. The others take an hour together, and are asked for with `--project=features NAME`. */
const BESIDE_PEERS = ['protocol.bench.ts', 'cold-pages.bench.ts', 'under-load.bench.ts'];

// The test cluster then waits for the disk, as a real one does.
process.env.BENCHMARK = '1';

export default defineConfig(base, {
  testDir: '.',
  globalSetup: '../e2e/global-setup.ts',
  workers: 1,
  timeout: 900_000,
  projects: [
    { name: 'peers', testMatch: BESIDE_PEERS },
    { name: 'features', testMatch: '*.bench.ts', testIgnore: BESIDE_PEERS, default: false },
  ],
});
