/**
 * `npm run screenshots [-- NAME...]`: retakes the manual's pictures from `drydock demo`. Each is reached as a person would
 * reach it, by the names on the screen, so that the demo can gain runs without breaking this.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { buildPages, buildServer } from './stale.mjs';
import { findChromium } from './test-programs.mjs';

/** @typedef {import('@playwright/test').Page} Page */

const ROOT = join(import.meta.dirname, '..');

/** @param {Page} page @param {string | RegExp} name @returns {Promise<void>} */
async function follow(page, name) {
  const link = page.getByRole('link', { name }).first();
  await page.goto(await link.evaluate(({ href }) => href));
}

/** @param {Page} page @param {string} name @returns {Promise<void>} */
async function openRun(page, name) {
  await page.goto(`/runs?q=${name}`);
  await follow(page, name);
}

/** By the picture's name. @type {Record<string, { role: string, width?: number, height: number, reach(page: Page): Promise<unknown> }>} */
const PICTURES = {
  timeline: {
    role: 'operator',
    width: 1360,
    height: 770,
    async reach(page) {
      await openRun(page, 'cracked-table');
      await follow(page, 'Timeline');
    },
  },
  inbox: {
    role: 'operator',
    height: 640,
    reach: (page) => page.getByText(/\d+ found at the provider/).waitFor(),
  },
  resolve: {
    role: 'operator',
    height: 990,
    async reach(page) {
      await follow(page, '$2,400.00 refund for ORD-4400');
      await page.getByRole('radio', { name: 'It went through' }).check();
    },
  },
  held: {
    role: 'operator',
    height: 800,
    async reach(page) {
      await page.goto('/inbox?tool=refund_order');
      await follow(page, 'refund for ORD-5150');
    },
  },
  register: { role: 'auditor', height: 640, reach: (page) => page.goto('/audit') },
  statement: {
    role: 'auditor',
    height: 730,
    async reach(page) {
      await page.goto('/reconcile');
      await follow(page, 'card-statement.csv');
    },
  },
  story: {
    role: 'support',
    height: 930,
    async reach(page) {
      await openRun(page, 'jacket-too-small');
      await follow(page, 'Story');
    },
  },
  workflow: { role: 'operator', height: 920, reach: (page) => openRun(page, 'research') },
};

/** @param {import('node:stream').Readable} output @returns {Promise<string>} */
async function addressIn(output) {
  for await (const line of createInterface(output)) {
    const url = /listening on (\S+)/.exec(line)?.[1];
    if (url) return url;
  }
  throw new Error('The demo did not start.');
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PICTURES);
if (!names.every((name) => name in PICTURES)) {
  console.error(`Name some of these, or none for all: ${Object.keys(PICTURES).join(', ')}.`);
  process.exit(2);
}

await buildServer();
await buildPages();
const { chromium } = await import('@playwright/test');
// Next depends on it, so it is already installed.
const sharp = createRequire(import.meta.resolve('next'))('sharp');
const browser = await chromium.launch({ executablePath: findChromium() });
const demo = spawn(process.execPath, [join(ROOT, 'dist', 'cli.js'), 'demo', '--port', '0'], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
try {
  const baseURL = await addressIn(demo.stdout);
  for (const name of names) {
    const { role, width = 1200, height, reach } = PICTURES[name];
    const page = await browser.newPage({
      baseURL,
      viewport: { width, height },
      timezoneId: 'UTC',
      locale: 'en-US',
    });
    await page.goto('/sign-in');
    await page.locator('html[data-hydrated]').waitFor();
    await page.getByRole('button', { name: `Sign in as ${role}` }).click();
    await page.waitForURL(({ pathname }) => pathname !== '/sign-in');
    await reach(page);
    await page.locator('html[data-hydrated]').waitFor();
    await page.mouse.move(0, 0);
    // The live feed never lets the network fall idle, so this waits for what loads after hydration.
    await page.waitForTimeout(700);
    const picture = await page.screenshot({ animations: 'disabled' });
    const file = join('docs', 'images', `${name}.png`);
    const { size } = await sharp(picture).png({ palette: true, dither: 0, effort: 10 }).toFile(join(ROOT, file));
    console.log(`${file}, ${Math.round(size / 1000)} kB`);
    await page.close();
  }
} finally {
  await browser.close();
  if (demo.kill()) await once(demo, 'exit');
}
