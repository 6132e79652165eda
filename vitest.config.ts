import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

/** These take minutes together, so they wait for a thorough run. */
const SLOW = ['**/fuzz.test.ts', 'lib/cli/demo/demo.test.ts', 'test/agents/expenses.test.ts'];

export default defineConfig({
  resolve: { alias: { '@': import.meta.dirname } },
  test: {
    include: ['{lib,components,test}/**/*.test.ts'],
    exclude: process.env.THOROUGH ? [] : SLOW,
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
