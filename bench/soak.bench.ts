/** Agents and open pages for a quarter of an hour, on both engines at once, with the server's memory by the minute. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@playwright/test';
import { Client, Recorder } from '@/lib/sdk';
import base from '@/playwright.config';
import { caseOf, PAYMENT_TOOLS, paid } from '@/test/payments';
import { addReceiver } from '@/test/receiver';
import { startServer } from '@/test/server';
import { ENGINES } from '@/test/store';
import { median } from './measure';
import { memoryOf, PROBED } from './soak-memory';

const MINUTES = Number(process.env.SOAK_MINUTES ?? 15);
const AGENTS = 200;
/** Each follows one agent from run to run. */
const RUN_PAGES = 46;
const LIST_PAGES = ['/runs', '/runs', '/inbox', '/inbox'];
/** A browser allows a host six connections, and each page's feed holds one. */
const PAGES_PER_PERSON = 4;
const VIEWPORT = { width: 800, height: 600 };
const THINK_MS = { least: 5000, most: 15_000 };
const SAMPLE_MS = 5000;

const between = (least, most) => least + Math.random() * (most - least);
const think = () => sleep(between(THINK_MS.least, THINK_MS.most));

let loading = Promise.resolve();

/** One at a time, since a hundred loads at once would take the cores from the servers. */
function load(page, path) {
  const loaded = loading.then(() => page.goto(path));
  loading = loaded.catch(() => {});
  return loaded;
}

/** One run of model calls, reads and payments. One in ten then stops at a write, which a person confirms. */
async function work(server, client, steps, going, watch) {
  const id = randomUUID();
  const head = { agent_def_hash: 'soak', input: { thread_id: `soak-${id.slice(0, 8)}` } };
  let run = await Recorder.open(client, id, { head, recordPrompts: true });
  await watch?.(id);
  // Each payment is for an order of its own, because a repeated one is put up for review.
  const orderAt = (step) => ({ order: `ORD-${id.slice(0, 8)}-${step}`, cents: 1999 });
  for (let step = 0; step < steps && going(); step++) {
    const input = orderAt(step);
    const text = `Step ${step} of ${input.order}. ${'The kettle arrived cracked. '.repeat(40)}`;
    if (step % 2 === 0) {
      const call = { hash: randomUUID(), body: () => ({ messages: [{ role: 'user', content: text }] }) };
      await run.model(call, () => think().then(() => ({ value: { content: [{ type: 'text', text }] } })));
    } else {
      const call = { name: step % 4 === 1 ? 'balance' : 'pay', input };
      await run.tool(call, () => think().then(() => ({ value: paid(input, `re_${randomUUID()}`) })));
    }
  }
  if (Math.random() < 0.1) {
    const input = orderAt(steps);
    const { facts } = await run
      .tool({ name: 'pay_large', input }, async () => ({ value: paid(input) }))
      .catch((error) => error);
    await run.release();
    await think();
    expect((await caseOf(server, id, facts.seq).confirm(paid(input, `re_${id}`))).status).toBe(200);
    run = await Recorder.open(client, id);
  }
  await run.append('RunCompleted', { output: 'Done.' });
  await run.release();
  return run.tape.length;
}

async function soak(engine, browser) {
  const server = await startServer(engine, { tools: PAYMENT_TOOLS, env: PROBED });
  await addReceiver(server);
  const client = new Client({ url: server.url, token: await server.createToken('agent') });
  const totals = { runs: 0, events: 0, 'runs seen to close on a page': 0, 'requests from pages': 0, 'page errors': 0 };

  const pages = [];
  let context;
  async function openPage(path) {
    if (pages.length % PAGES_PER_PERSON === 0) {
      const [name, value] = (await server.createUser('operator')).headers.cookie.split('=');
      context = await browser.newContext({ baseURL: server.url, reducedMotion: 'reduce', viewport: VIEWPORT });
      await context.addCookies([{ name, value, url: server.url }]);
    }
    const page = await context.newPage();
    page.on('request', () => totals['requests from pages']++).on('pageerror', () => totals['page errors']++);
    page.setDefaultTimeout(180_000);
    if (path) await load(page, path);
    return page;
  }
  for (const path of [...Array(RUN_PAGES).fill(undefined), ...LIST_PAGES]) pages.push(await openPage(path));

  // The clock starts once every page is following a run.
  let began = Number.POSITIVE_INFINITY;
  const going = () => Date.now() - began < MINUTES * 60_000;
  const following = new Set();
  async function follow(page, id) {
    await load(page, `/runs/${id}`);
    if (following.add(page).size === RUN_PAGES) began = Math.min(began, Date.now());
  }
  async function agent(page) {
    await sleep(between(0, 60_000));
    while (going()) {
      const steps = page ? between(30, 70) : between(4, 12);
      const events = await work(server, client, steps, going, page && ((id) => follow(page, id)));
      totals.events += events;
      totals.runs++;
      if (!page) continue;
      await page.getByText('Closed', { exact: true }).first().waitFor();
      totals['runs seen to close on a page']++;
    }
  }

  const minutes = [];
  async function sample() {
    for (; going(); await sleep(SAMPLE_MS)) {
      if (began > Date.now()) continue;
      const minute = Math.floor((Date.now() - began) / 60_000);
      if (!minutes[minute])
        console.log(`${engine}: minute ${minute + 1} begins, at ${totals.events} events of ended runs`);
      minutes[minute] ??= [];
      minutes[minute].push(memoryOf(server));
    }
  }

  try {
    await Promise.all([
      sample(),
      ...Array.from({ length: AGENTS }, (_, nth) => agent(nth < RUN_PAGES ? pages[nth] : undefined)),
    ]);
  } finally {
    const byMinute = (field) => minutes.map((samples) => median(samples.map((one) => one[field]))).join(' ');
    console.log(engine, { ...totals, 'resident MB': byMinute('resident'), 'live heap MB': byMinute('heap') });
    await Promise.all(pages.map((page) => page.context().close()));
    await server.kill();
  }
  expect([totals['page errors'], server.output.match(/.*"level":"error".*/g)]).toEqual([0, null]);
}

const FLAGS = [
  // One renderer for each person's pages, instead of one a page and a spare.
  '--process-per-site',
  // Chromium takes a busy machine for a slow network, and then holds scripts back behind the open feeds.
  '--force-effective-connection-type=4G',
];
const { launchOptions } = base.use;
test.use({ launchOptions: { ...launchOptions, args: [...launchOptions.args, ...FLAGS] }, screenshot: 'off' });

test('a soak of both engines', async ({ browser }) => {
  test.setTimeout((MINUTES + 15) * 60_000);
  const soaks = ENGINES.map((engine) => soak(engine, browser));
  await Promise.allSettled(soaks);
  await Promise.all(soaks);
});
