/**
 * Backup, restore and a scrape of an embedded store of a million events, while agents append. It prints figures and
 * judges none. With `KEEP=folder`, what one step makes is kept for a later run of the others.
 */
import { existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import { PAYMENT_TOOLS } from '@/test/payments';
import { writeSalvorStore } from '@/test/salvor-store';
import { runCli, startServer } from '@/test/server';
import { createStore, ENGINES, scratchDir } from '@/test/store';
import { beside, threads } from './beside-agents';
import { medianTime, rounded, timed } from './measure';

const EVENTS = 1_000_000;

const kept = (name) => join(process.env.KEEP ?? process.env.TEST_DIR, name);

async function withServer(work) {
  const server = await startServer('embedded', { tools: PAYMENT_TOOLS, store: { dataDir: kept('large') } });
  await work(server).finally(server.stop);
}

const scrapeMs = async (server) => rounded(await medianTime(41, () => server.request('GET', '/metrics')));

test('fill', async () => {
  test.skip(existsSync(kept('large')));
  await withServer(async (server) => {
    console.log(`scrape of an empty store: ${await scrapeMs(server)} ms`);
    await beside(server, ['import', writeSalvorStore(join(scratchDir(), 'salvor.db'), threads(EVENTS))]);
  });
});

test('wait for the index', () =>
  withServer(async (server) => {
    for (let nth = 0; nth * 19 < EVENTS; nth += 2500) {
      const found = async () => (await server.request('GET', `/api/runs?q=ORD-${nth}-2`)).json.runs.length;
      await expect.poll(found, { timeout: 600_000 }).toBeGreaterThan(0);
    }
  }));

test('take', () =>
  withServer(async (server) => {
    console.log(`scrape: ${await scrapeMs(server)} ms`);
    rmSync(kept('backup'), { force: true });
    console.log('no backup', await beside(server));
    console.log('backup', await beside(server, ['backup', kept('backup'), '--data', server.store.dataDir]));
    console.log(`${Math.round(statSync(kept('backup')).size / 1e6)} MB`);
  }));

for (const engine of ENGINES) {
  test(`restore into ${engine}`, async () => {
    const { dataDir, databaseUrl } = await createStore(engine);
    const restore = () => runCli(['restore', kept('backup'), '--data', dataDir], { DATABASE_URL: databaseUrl });
    const ms = await timed(async () => expect(await restore()).toMatchObject({ code: 0 }));
    console.log(`restore into ${engine}: ${rounded(ms / 1000)} s`);
  });
}
