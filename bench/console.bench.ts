/** What the run pages cost at size, in Chromium, on both engines. It prints figures and judges none. */
import { test } from '@/e2e/fixtures';
import { SCENE_TOOLS, startRun } from '@/test/run-scenes';
import { ENGINES } from '@/test/store';
import { median } from './measure';

const REPEATS = 7;

async function medians(measure) {
  const samples = [];
  for (let repeat = 0; repeat < REPEATS; repeat++) samples.push(await measure(repeat));
  return Object.fromEntries(
    Object.keys(samples[0]).map((key) => [key, Math.round(median(samples.map((sample) => sample[key])) * 10) / 10]),
  );
}

async function addCalls(run, count, side) {
  for (let call = 0; call < count; call++) {
    const input = JSON.stringify({ order: `ORD-${call}`, side: call % 7 === 0 ? side : undefined });
    await run.call(
      call % 50 === 49 ? 'send' : 'fetch',
      input,
      JSON.stringify({ status: 'paid', note: 'x'.repeat(200) }),
    );
  }
}

/** In a browser with an empty cache, from navigation until `selector` matches. */
async function open(browser, server, path, selector) {
  const context = await browser.newContext({ extraHTTPHeaders: { authorization: `Bearer ${server.token}` } });
  const page = await context.newPage();
  await page.goto(server.url + path, { waitUntil: 'commit' });
  const ms = await (
    await page.waitForFunction((wanted) => document.querySelector(wanted) && performance.now(), selector)
  ).jsonValue();
  await page.waitForTimeout(500);
  const session = await context.newCDPSession(page);
  await session.send('HeapProfiler.collectGarbage');
  const heapMB = (await session.send('Runtime.getHeapUsage')).usedSize / 1e6;
  const sizes = await page.evaluate(() => {
    const kB = (types) =>
      performance
        .getEntries()
        .filter((entry) => types.includes(entry.initiatorType))
        .reduce((sum, entry) => sum + entry.encodedBodySize / 1000, 0);
    return {
      elements: document.querySelectorAll('*').length,
      dataKB: kB(['navigation', 'fetch']),
      allKB: kB(['navigation', 'fetch', 'script', 'link', 'css']),
    };
  });
  await context.close();
  return { ms, heapMB, ...sizes };
}

/** From sending an append until its row is in the page. */
async function appendShows(page, run, seq) {
  await page.waitForTimeout(300);
  const watch = await page.evaluateHandle(
    (wanted) => ({
      seen: new Promise((resolve) =>
        new MutationObserver(() => document.querySelector(wanted) && resolve(Date.now())).observe(document.body, {
          childList: true,
          subtree: true,
        }),
      ),
    }),
    `[data-seq="${seq}"]`,
  );
  const sent = Date.now();
  await run.fillTo(seq + 1);
  return { ms: (await watch.evaluate(({ seen }) => seen)) - sent };
}

/** Chromium reports only tasks over 50 ms. */
async function longTasksWhileScrolling(page) {
  const tasks = await page.evaluateHandle(() => {
    const durations = [];
    new PerformanceObserver((list) => durations.push(...list.getEntries().map(({ duration }) => duration))).observe({
      type: 'longtask',
    });
    return durations;
  });
  await page.getByRole('region', { name: 'Steps' }).hover();
  for (let turn = 0; turn < 100; turn++) await page.mouse.wheel(0, turn % 25 === 24 ? -50_000 : -240);
  await page.waitForTimeout(300);
  const durations = await tasks.jsonValue();
  return { longTasks: durations.length, ms: Math.max(0, ...durations) };
}

for (const engine of ENGINES) {
  test.describe(engine, () => {
    test.use({ engine, serverOptions: { tools: SCENE_TOOLS } });

    test('the run pages', async ({ browser, server, signIn }) => {
      const figures = {};
      const opening = (path, selector) => medians(() => open(browser, server, path, selector));
      const [short, long] = [await startRun(server, 'short'), await startRun(server, 'long')];
      await addCalls(short, 5, 'a');
      await long.call('fetch', '{}');
      await addCalls(long, 5000, 'a');
      await long.forkAfter('fetch', '{}');
      await addCalls(long, 5000, 'b');
      figures['two paths of 5,000 steps'] = await opening(`/runs/${long.id}/forks`, 'section ol h3');
      await addCalls(long, 14_999, 'b');

      // The linked row takes focus once the page is interactive.
      figures['11 events'] = await opening(`/runs/${short.id}?seq=7`, '[data-seq="7"]:focus');
      figures['50,001 events, at 41,007'] = await opening(`/runs/${long.id}?seq=41007`, '[data-seq="41007"]:focus');

      figures['50,001 events, finding one'] = await opening(`/runs/${long.id}?q=ORD-14000`, '[data-seq] mark');
      figures['50,001 events, writes only'] = await opening(`/runs/${long.id}?only=writes`, '[data-seq]');

      const page = await signIn('operator');
      await page.goto(`/runs/${short.id}`);
      figures['an append, 11 events'] = await medians((repeat) => appendShows(page, short, 11 + repeat));
      await page.goto(`/runs/${long.id}?seq=50000`);
      figures['an append, 50,001 events'] = await medians((repeat) => appendShows(page, long, 50_001 + repeat));
      figures['scrolling 50,001 events'] = await longTasksWhileScrolling(page);
      await page.close();
      console.table(figures);
    });
  });
}
