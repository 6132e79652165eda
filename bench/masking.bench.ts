/** What masking costs as runs and masked values grow tenfold. It prints figures and judges none. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from '@/e2e/fixtures';
import { withStore } from '@/test/inspect-store';
import { drive } from '@/test/payments';
import { salvorLog, writeSalvorStore } from '@/test/salvor-store';
import { runCli } from '@/test/server';
import { scratchDir } from '@/test/store';
import { medianTime, rounded, timed } from './measure';

const MAIL = 'name = "mail"\neffect = "read"\ninput_schema = {}\noutput_schema = {}\nconsole.mask = ["email"]';
const addressesOf = (run: number) =>
  Array.from({ length: 2 }, (_, nth) => `${(run * 7919 + nth).toString(36)}.c@example.com`);

function* tickets(from: number, to: number) {
  for (let run = from; run < to; run++) {
    const email = addressesOf(run);
    yield salvorLog(`ticket-${run}`).write('mail', { email }, { sent: `to ${email.join(' and ')}` });
  }
}

test.use({ engine: 'postgres', serverOptions: { tools: { 'mail.toml': MAIL } } });

test('with two masked values in each run', async ({ server }) => {
  const drydock = (...args) => runCli(args, { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });
  const get = (path) => () => server.request('GET', path);
  for (const [from, runs] of [
    [0, 3000],
    [3000, 30_000],
  ]) {
    await drydock('import', writeSalvorStore(join(scratchDir(), 'salvor.db'), tickets(from, runs)));
    const indexing = await timed(() =>
      withStore(server, async ({ query }) => {
        while ((await query('select 1 from search_runs where queued limit 1')).length > 0) await sleep(500);
      }),
    );
    await server.restart();
    const firstList = await timed(get('/api/runs'));
    const run = await drive(server);
    let nth = 0;
    const step = await medianTime(100, () => run.call('mail', { email: `new${runs}.${nth++}@example.com` }, {}));
    await run.model('long', 'Nothing here is anyone’s address, though it is long. '.repeat(20_000));
    const figures = {
      indexingPerRun: indexing / (runs - from),
      firstList,
      step,
      list: await medianTime(50, get('/api/runs')),
      timeline: await medianTime(50, get(`/api/runs/${run.id}/steps`)),
      megabyteLog: await medianTime(10, get(`/v1/client-runs/${run.id}/log`)),
      findPerson: await timed(() => drydock('erase', '--person', addressesOf(5)[0])),
      residentMb: Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${server.process.pid}/status`, 'utf8'))[1]) / 1024,
    };
    console.log(
      runs,
      JSON.stringify(figures, (_, value) => (typeof value === 'number' ? rounded(value) : value)),
    );
  }
});
