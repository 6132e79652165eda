/** Clearing an outage, from the first lookup to the last payment, at two sizes. It prints figures and judges none. */
import { expect } from '@playwright/test';
import { test } from '@/e2e/fixtures';
import { casePaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import { startWorker } from '@/lib/sdk/workflow';
import { causeOutage, outageTools } from '@/test/outage';
import { PROVIDER_KEY, startProvider } from '@/test/provider';
import { ENGINES } from '@/test/store';
import { rounded, timed } from './measure';
import { whenUsable } from './open-page';

const UNTIL = { timeout: 600_000, intervals: [50] };

for (const engine of ENGINES) {
  for (const size of [50, 500]) {
    test.describe(`${engine}, ${size} writes`, () => {
      let provider;
      test.use({
        engine,
        // biome-ignore lint/correctness/noEmptyPattern: Playwright asks for a pattern here
        serverOptions: async ({}, use) => {
          provider = await startProvider();
          await use({ tools: outageTools(provider), env: { PROVIDER_KEY } });
        },
      });

      test('an outage', async ({ server, signIn }) => {
        const page = await signIn('operator');
        const get = async (path) => (await server.request('GET', path)).json;
        const ms = {};
        const time = async (job, work) => {
          let result;
          ms[job] = rounded(await timed(async () => (result = await work())));
          return result;
        };
        const offered = async () => (await get('/api/inbox')).offers.reduce((sum, { count }) => sum + count, 0);

        const { app, payments } = await time('recording', () => causeOutage(server, provider, size));
        await time('lookups', () => expect.poll(offered, UNTIL).toBe(size));
        await time('/api inbox', () => get('/api/inbox'));
        ms['page inbox'] = rounded(await whenUsable(page, paths.inbox()));
        for (const kind of ['found', 'not_found'] as const) {
          ms[`page review, ${kind}`] = rounded(await whenUsable(page, paths.review(kind)));
          const { items } = await time(`preview, ${kind}`, () => get(casePaths.decisions({ kind })));
          const body = { decisions: items.map(({ decision }) => decision) };
          await time(`deciding, ${kind}`, () => server.request('POST', '/api/decisions', { body }));
        }
        const worker = await startWorker(app);
        await time('workers go on', () =>
          expect.poll(async () => (await get('/api/run-stats')).states.closed, UNTIL).toBe(size),
        );
        await worker.stop();
        expect(payments()).toEqual(Array(size).fill(1));
        console.table({ [`${engine}, ${size}`]: ms });
      });
    });
  }
}
