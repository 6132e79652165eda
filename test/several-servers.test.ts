/** Two servers on one Postgres, behind nginx as shipped and with its hash taken out. */
import { randomUUID } from 'node:crypto';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { LIVE_PULSE_MS } from '@/lib/api/runs/live';
import { Client } from '@/lib/sdk';
import { Chat } from '@/lib/sdk/langchain/chat.fixture';
import { createApp, defineTool, defineWorkflow } from '@/lib/sdk/workflow';
import { openFeed } from './feed';
import { readActions, withStore } from './inspect-store';
import { startNginx } from './nginx';
import { caseOf, drive, PAYMENT_TOOLS, paid, park } from './payments';
import { addReceiver } from './receiver';
import { requester, startServer } from './server';
import { scratchDir, THOROUGH } from './store';

const SOON = { timeout: 30_000, interval: 20 };
const order = { order: 'ORD-1', cents: 100 };

/** This build, with one more migration. */
function nextRelease() {
  const root = scratchDir();
  for (const name of ['drizzle', 'package.json']) cpSync(name, join(root, name), { recursive: true });
  cpSync('dist', join(root, 'dist'), { recursive: true, filter: (path) => /^dist(\/[^/]+\.js)?$/.test(path) });
  symlinkSync(resolve('node_modules'), join(root, 'node_modules'));
  const path = join(root, 'drizzle', 'meta', '_journal.json');
  const journal = JSON.parse(readFileSync(path, 'utf8'));
  const last = journal.entries.at(-1);
  journal.entries.push({ ...last, idx: last.idx + 1, when: last.when + 1, tag: 'next' });
  writeFileSync(path, JSON.stringify(journal));
  writeFileSync(join(root, 'drizzle', 'next.sql'), 'alter table runs add column of_next_release int');
  return join(root, 'dist', 'cli.js');
}

/** Round robin is the harder case, since both servers then contend for each run. */
const BALANCINGS = [{ roundRobin: true }, ...(THOROUGH ? [{ roundRobin: false }] : [])];

describe.each(BALANCINGS)('behind nginx, with %o', (balancing) => {
  let servers, nginx, front;
  beforeAll(async () => {
    const options = { tools: PAYMENT_TOOLS, args: ['--trust-proxy', '127.0.0.1'] };
    const first = await startServer('postgres', options);
    servers = [first, await startServer('postgres', { ...options, store: first.store })];
    nginx = await startNginx(servers, balancing);
    front = { url: nginx.url, token: first.token, request: requester(nginx) };
  });
  afterAll(() => Promise.all([nginx?.stop(), ...servers.map((server) => server.kill())]));

  test('of many drivers one gets the lease, and of many resolves one is recorded and announced', async () => {
    const receiver = await addReceiver(front);
    const { id, input } = await park(front);
    const racing = await Promise.all(
      [1, 2, 3, 4, 5, 6].map((n) => caseOf(front, id, 3).confirm(paid(input, `re_${n}`))),
    );
    expect(racing.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409, 409, 409]);
    const opening = [...servers, front, front].map((one) =>
      one.request('POST', '/v1/client-runs', { body: { run_id: id } }),
    );
    expect((await Promise.all(opening)).map(({ status }) => status).sort()).toEqual([200, 409, 409, 409]);
    await expect.poll(() => receiver.typesAbout(id), SOON).toEqual(['run.parked', 'run.resolved']);
    await receiver.remove();
  });

  test('a feed on either server, or through nginx, speaks of each commit without waiting for its pulse', async () => {
    const run = await drive(servers[0]);
    const feeds = await Promise.all([...servers, front].map((one) => openFeed(one, run.id)));
    // Five pulses take longer than this test may.
    const began = Date.now();
    for (let step = 0; step < 5; step++) {
      const before = feeds.map(({ messages }) => messages);
      await run.append('NodeEntered', { node: 'n' });
      await expect.poll(() => feeds.every(({ messages }, at) => messages > before[at]), SOON).toBe(true);
    }
    expect(Date.now() - began).toBeLessThan(4 * LIVE_PULSE_MS);
    for (const feed of feeds) feed.close();
  });

  test('a stock client’s replay is marked in full, and a declared key holds, whichever server took each step', async () => {
    const steps = async (run) => {
      const answers = [];
      for (const cents of [1, 2, 3]) answers.push(await run.call('pay', { ...order, cents }));
      answers.push(await run.call('pay_once', order), await run.call('pay_once', { ...order, memo: 'Again' }));
      await run.release();
      return answers.map(({ settled }) => settled);
    };
    const first = await drive(front);
    expect(await steps(first)).toEqual([false, false, false, false, true]);
    expect(await steps(await drive(front, { id: first.id }))).toEqual(Array(5).fill(true));
    const { json } = await front.request('GET', `/api/runs/${first.id}/steps?from=0&attempt=2`);
    expect(json.steps.slice(1).map(({ marker }) => marker?.how)).toEqual(Array(5).fill('replayed'));
  });

  test('a batch that both servers work on finishes each thread once, though one of them dies', async () => {
    for (let nth = 0; nth < 60; nth++) await (await drive(front, { name: `stale-${nth}` })).release();
    const { id, counts } = (await front.request('POST', '/api/batches')).json;
    expect(counts.ready).toBeGreaterThanOrEqual(60);
    await front.request('POST', `/api/batches/${id}/confirm`, { body: { reason: 'Stale', count: counts.ready } });
    const read = async () => (await front.request('GET', `/api/batches/${id}`)).json;
    await expect.poll(async () => (await read()).counts.finished, SOON).toBeGreaterThan(0);
    await servers[0].kill();
    await expect.poll(read, SOON).toMatchObject({ status: 'done', counts: { finished: counts.ready } });
    await servers[0].restart();
    const finished = (await readActions(servers[0])).filter(({ action }) => action === 'run.finish');
    expect([finished.length, new Set(finished.map(({ run_id }) => run_id)).size]).toEqual([counts.ready, counts.ready]);
  });

  test('no run fails, and nothing is paid twice, while a server is killed and then both are upgraded in turn', async () => {
    const sent = [];
    const send = defineTool({ name: 'send', input: z.string(), run: (what) => sleep(20, sent.push(what)) });
    const payout = defineWorkflow({
      name: 'payout',
      input: z.string(),
      run: (context, id) => context.parallel([1, 2].map((n) => (branch) => branch.tool(send, `${id} ${n}`))),
    });
    const app = createApp({ client: new Client(front), workflows: [payout] });
    async function thread() {
      const chat = new Chat(front);
      const answer = await chat.ask('balance pay');
      return answer.startsWith('after') && chat.payments === 1 ? 'completed' : answer;
    }
    const workflow = () => app.run(payout, randomUUID()).then(({ status }) => status, String);

    const outcomes = [];
    let going = true;
    const agents = [thread, thread, workflow, workflow].map(async (job) => {
      while (going) outcomes.push(await sleep(20).then(job));
    });
    const progress = (from = outcomes.length) => expect.poll(() => outcomes.length, SOON).toBeGreaterThan(from + 8);
    try {
      await progress();
      await servers[0].kill();
      await progress();
      await servers[0].restart();
      const cli = nextRelease();
      for (const server of servers) {
        await server.stop();
        expect(server.process.exitCode).toBe(0);
        await server.restart({ cli });
        await progress();
      }
    } finally {
      going = false;
      await Promise.all(agents);
    }
    expect([new Set(outcomes), new Set(sent).size]).toEqual([new Set(['completed']), sent.length]);
    const [[migrated]] = await withStore(servers[0], ({ query }) => query('select count(of_next_release) from runs'));
    expect(migrated).toBe('0');
  }, 120_000);
});
