import { randomBytes } from 'node:crypto';
import { closeSync, openSync, readdirSync, readFileSync, writeSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readPages, writeJournal } from '@/lib/server/platform/db/embedded/page-files';
import { openDatabase } from '@/lib/server/platform/db/open';
import { SOON, verification } from '@/test/lived-in-store';
import { caseOf, drive, PAYMENT_TOOLS, paid } from '@/test/payments';
import { startServer } from '@/test/server';

const SECRET = 'quillon7xq';

/** A run with `word` in its name, in a short value, a compressed one and two out of line, and in what a person wrote. */
async function plant(server, word) {
  const run = await drive(server, { name: `letters-${word}`, labels: { to: word } });
  const noise = (bytes) => randomBytes(bytes).toString('base64');
  // Compression leaves a word whole where it first occurs.
  for (const text of [word, word + ' filler'.repeat(900), word + noise(3000), word + noise(60).repeat(2500)])
    await run.call('balance', { text }, { text });
  const input = { order: `ORD-${word}`, cents: 100, email: `${word}@example.com` };
  await run.begin('pay_large', input);
  await run.release();
  await caseOf(server, run.id, 9).act('notes', { text: `Asked ${word}` });
  await caseOf(server, run.id, 9).confirm(paid({ order: input.order, cents: 100 }, `re_${word}`), { evidence: word });
  await server.request('POST', `/v1/runs/${run.id}/abandon`, { body: { reason: word } });
  return run;
}

test('erased text leaves every file of the data folder, across a kill and a torn page, and nothing else does', async () => {
  const server = await startServer('embedded', {
    tools: { ...PAYMENT_TOOLS, 'pay-large.toml': `${PAYMENT_TOOLS['pay-large.toml']}mask = ["email"]` },
  });
  onTestFinished(server.kill);
  const { dataDir } = server.store;
  const holding = (word) =>
    readdirSync(dataDir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => join(parentPath, name))
      .filter((path) => readFileSync(path).includes(word))
      .map((path) => relative(join(dataDir, 'database'), path));
  const found = async (word) => (await server.request('GET', `/api/runs?q=${word}`)).json.runs.map(({ id }) => id);
  const [doomed, kept] = [await plant(server, SECRET), await plant(server, 'marmalade')];
  await expect.poll(() => found('marmalade'), SOON).toEqual([kept.id]);
  await server.kill();

  const { query, close } = await openDatabase(server.store);
  for (const statement of ['analyze', 'vacuum', 'select pg_switch_wal()', 'checkpoint']) await query(statement);
  const [paths] =
    await query(`select pg_relation_filepath('events'), pg_relation_filepath(reltoastrelid), pg_relation_filepath('pg_statistic'),
    pg_relation_filepath('search_runs_by_name'), pg_relation_filepath('search_runs') from pg_class where relname = 'events'`);
  await close();
  expect(holding(SECRET)).toEqual(expect.arrayContaining([...paths, expect.stringContaining('pg_wal')]));

  // As a power cut would leave it, half of the way through a write of this page.
  const cluster = join(dataDir, 'database');
  writeJournal(cluster, paths[0], readPages(cluster, paths[0], 0, 1));
  const file = openSync(join(cluster, paths[0]), 'r+');
  writeSync(file, Buffer.alloc(4096), 0, 4096, 4096);
  closeSync(file);

  await server.restart();
  expect(
    (await server.request('POST', `/api/runs/${doomed.id}/erase`, { body: { reason: 'Asked' } })).status,
  ).toBeLessThan(300);
  await server.restart();
  await expect.poll(() => server.output, SOON).toContain('erased text has left the data folder');
  expect(await verification(server)).toMatchObject({ verdict: 'intact', runs: 2, erased: 1 });
  expect(await found('letters-marmalade')).toEqual([kept.id]);
  await server.kill();
  expect(holding(SECRET)).toEqual([]);

  // Postgres checks each page as it reads it, and a vacuum goes through the dead rows too.
  const after = await openDatabase(server.store);
  await after.query('vacuum (disable_page_skipping, analyze)');
  expect(
    await after.query(`select count(*)::int from events where envelope like '%marmalade%'`).finally(after.close),
  ).toEqual([[12]]);
  expect(holding(SECRET)).toEqual([]);
}, 90_000);
