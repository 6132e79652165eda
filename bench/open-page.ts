/** A page as a person first meets it: in a browser that has just started, with nothing cached. */
import { chromium, type Page } from '@playwright/test';
import config from '@/playwright.config';

export interface Visit {
  url: string;
  /** What the person came to see. */
  selector: string;
  /** Text that it must hold. */
  text?: string;
  /** Something whose handler shows that the page is usable. Only for our pages, which React drives. */
  control?: string;
  cookie?: string;
  phone?: boolean;
}

/** Lighthouse's mobile profile: 150 ms a round trip, 1.6 Mbit/s down, and a processor a quarter as fast. */
const SLOW_4G = { offline: false, latency: 150, downloadThroughput: 204_800, uploadThroughput: 96_000 };

/** Runs in the page. A frame's callback comes before its paint, so each time is read in the task after it. */
function watch({ selector, text = '', control }: Omit<Visit, 'url'>) {
  const inView = (element) => {
    const { top, bottom, height } = element.getBoundingClientRect();
    return height > 0 && bottom > 0 && top < innerHeight && element.textContent.includes(text);
  };
  const visible = () => [...document.querySelectorAll(selector)].some(inView);
  const handled = () =>
    Object.keys(document.querySelector(control) ?? {}).some((key) => key.startsWith('__reactProps'));
  const when = (holds) =>
    new Promise((resolve) => {
      const look = () => (holds() ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look));
      requestAnimationFrame(look);
    });
  const painted = new Promise((resolve) =>
    new PerformanceObserver((list) => {
      for (const { startTime } of list.getEntriesByName('first-contentful-paint')) resolve(startTime);
    }).observe({ type: 'paint', buffered: true }),
  );
  const never = new Promise((_, reject) => setTimeout(() => reject(new Error(`no ${selector} or ${control}`)), 60_000));
  window.times = Promise.race([Promise.all([when(visible), painted, control && when(handled)]), never]);
}

/** Milliseconds from navigation until one of our pages answers its controls, in a browser that is already running. */
export async function whenUsable(from: Page, path: string) {
  const page = await from.context().newPage();
  await page.addInitScript(watch, { selector: 'main', control: 'main h1' });
  await page.goto(path, { waitUntil: 'commit' });
  const times = await page.evaluate(() => window.times);
  await page.close();
  return Math.max(...times);
}

export async function openCold(visit: Visit) {
  const browser = await chromium.launch(config.use.launchOptions);
  try {
    const page = await browser.newPage(
      visit.phone ? { viewport: { width: 375, height: 812 }, isMobile: true } : { viewport: config.use.viewport },
    );
    const [name, value] = visit.cookie?.split('=') ?? [];
    if (name) await page.context().addCookies([{ name, value, url: new URL(visit.url).origin }]);
    if (visit.phone) {
      const session = await page.context().newCDPSession(page);
      await session.send('Network.enable');
      await session.send('Network.emulateNetworkConditions', SLOW_4G);
      await session.send('Emulation.setCPUThrottlingRate', { rate: 4 });
    }
    await page.addInitScript(watch, visit);
    // The browser's own start-up would otherwise be timed with the page.
    await page.waitForTimeout(400);
    await page.goto(visit.url, { waitUntil: 'commit' });
    const [laidOut, painted, usable] = await page.evaluate(() => window.times);
    const scripts = await page.evaluate(() =>
      performance
        .getEntriesByType('resource')
        .reduce((sum, { name, encodedBodySize }) => sum + (/\.js(\?|$)/.test(name) ? encodedBodySize : 0), 0),
    );
    return {
      'visible, ms': Math.max(laidOut, painted),
      ...(usable && { 'usable, ms': usable }),
      'JavaScript, kB': scripts / 1000,
    };
  } finally {
    await browser.close();
  }
}
