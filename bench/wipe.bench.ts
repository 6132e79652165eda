/** How long the wipe that follows an erasure holds a large embedded store, while agents append. It prints figures and judges none. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from '@/e2e/fixtures';
import { drive, PAYMENT_TOOLS } from '@/test/payments';
import { writeSalvorStore } from '@/test/salvor-store';
import { scratchDir } from '@/test/store';
import { beside, threads } from './beside-agents';
import { command } from './command';

const EVENTS = Number(process.env.EVENTS ?? 300_000);

test.use({ engine: 'embedded', serverOptions: { tools: PAYMENT_TOOLS } });

test('a wipe beside agents', async ({ server }) => {
  await command(server, ['import', writeSalvorStore(join(scratchDir(), 'salvor.db'), threads(EVENTS))]);
  const indexed = async () => (await server.request('GET', '/api/run-stats?tool=pay')).json;
  // The search index is one of the things that are rebuilt, so it must have caught up.
  for (let last = ''; last !== JSON.stringify(await indexed()); await sleep(3000))
    last = JSON.stringify(await indexed());
  console.log('with no wipe', JSON.stringify(await beside(server)));
  const wipes = () => server.output.match(/.*erased text has left.*/g) ?? [];
  for (const nth of [0, 1]) {
    const { id } = await drive(server).then((run) => run.release().then(() => run));
    await server.request('POST', `/v1/runs/${id}/abandon`, { body: {} });
    const figures = await beside(server, async () => {
      await server.request('POST', `/api/runs/${id}/erase`, { body: { reason: 'Timing' } });
      while (wipes().length <= nth) await sleep(50);
    });
    console.log(EVENTS, `events, wipe ${nth + 1}`, JSON.stringify(figures), wipes()[nth]);
  }
});
