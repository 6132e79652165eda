/** Import, verification and export of a large store while agents append. It prints figures and judges none. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from '@/e2e/fixtures';
import { drive, PAYMENT_TOOLS, park } from '@/test/payments';
import { addReceiver } from '@/test/receiver';
import { writeSalvorStore } from '@/test/salvor-store';
import type { TestServer } from '@/test/server';
import { ENGINES, scratchDir } from '@/test/store';
import { beside, threads } from './beside-agents';
import { percentile, rounded } from './measure';

for (const engine of ENGINES) {
  test.describe(engine, () => {
    test.use({ engine, serverOptions: { tools: PAYMENT_TOOLS, leaseTtl: 5 } });

    async function measure(server: TestServer, events: number, commands: Record<string, string[]>): Promise<void> {
      const all = {
        import: ['import', writeSalvorStore(join(scratchDir(), 'salvor.db'), threads(events))],
        checkpoint: ['checkpoint'],
        ...commands,
      };
      for (const [name, args] of Object.entries(all))
        console.log(engine, events, name, JSON.stringify(await beside(server, args)));
    }

    test('a million events', ({ server }) => measure(server, 1_000_000, { verify: ['verify'] }));

    test('a tenth of that, and its bundle', ({ server }) => {
      const bundle = join(scratchDir(), 'bundle');
      return measure(server, 100_000, {
        verify: ['verify'],
        export: ['export', '--out', bundle],
        'verify bundle': ['verify', bundle],
      });
    });

    test('alert delay', async ({ server }) => {
      const hook = await addReceiver(server);
      async function delay(id: string, from: number): Promise<number> {
        while (hook.about(id).length === 0) await sleep(5);
        return performance.now() - from;
      }
      const [released, lapsed]: [Promise<number>[], Promise<number>[]] = [[], []];
      for (let nth = 0; nth < 20; nth++, await sleep(130)) {
        released.push(delay((await park(server)).id, performance.now()));
        const run = await drive(server);
        await run.begin('pay_cash', { order: 'ORD-1', cents: 1 });
        lapsed.push(delay(run.id, performance.now() + 5000));
      }
      for (const [name, delays] of Object.entries({ released, lapsed })) {
        const all = await Promise.all(delays);
        console.log(
          engine,
          `alert after the lease is ${name}: p50 ${rounded(percentile(all, 0.5))} ms, most ${rounded(percentile(all, 1))} ms`,
        );
      }
    });
  });
}
