import { defineConfig } from '@playwright/test';
import { findChromium } from './scripts/test-programs.mjs';

export default defineConfig({
  testDir: 'e2e',
  grepInvert: process.env.THOROUGH ? [] : /@thorough/,
  globalSetup: './e2e/global-setup.ts',
  workers: 3,
  timeout: 60_000,
  expect: { timeout: 10_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  use: {
    launchOptions: { executablePath: findChromium(), args: ['--disable-gpu', '--disable-quic'] },
    viewport: { width: 1440, height: 900 },
    // Far from UTC, so that a time shown in the wrong zone fails a spec.
    timezoneId: 'America/Los_Angeles',
    screenshot: 'only-on-failure',
  },
});
