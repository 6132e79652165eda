import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { alias: { '@': import.meta.dirname } },
  test: {
    include: ['{lib,components,test}/**/*.test.ts'],
    globalSetup: 'test/global-setup.ts',
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 15_000 } },
    // One more than the cores, since many tests wait for a lease or a job.
    maxWorkers: availableParallelism() + 1,
    // A worker loads each module once for all its files.
    isolate: false,
    setupFiles: 'test/restore-globals.ts',
  },
});
