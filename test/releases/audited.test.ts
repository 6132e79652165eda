/** What 0.1.0 froze, signed and backed up for an auditor. `populations.json` has the figures that it showed on freezing. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { verifyBundle } from '@/lib/server/features/audit/verify-bundle';
import { withStore } from '@/test/inspect-store';
import { verification } from '@/test/lived-in-store';
import { drive, PAYMENT_TOOLS } from '@/test/payments';
import { runCli, startServer } from '@/test/server';
import { createStore, scratchDir } from '@/test/store';

const fileOf = (name) => join(import.meta.dirname, '0.1.0', name);

test('its bundles verify as they did', async () => {
  expect(await verifyBundle(fileOf('revealed.bundle'), {})).toMatchObject({ verdict: 'intact', runs: 4, erased: 1 });
  expect(await verifyBundle(fileOf('masked.bundle'), {})).toMatchObject({ verdict: 'not_checked', findings: [] });
});

test('its populations keep their figures, its statements verify, and its sessions are not restored', async () => {
  const store = await createStore('postgres');
  await runCli(['restore', fileOf('audited.backup'), '--data', store.dataDir], { DATABASE_URL: store.databaseUrl });
  const tools = { 'pay.toml': PAYMENT_TOOLS['pay-large.toml'].replaceAll('cents', 'amount') };
  const server = await startServer('postgres', { store, tools });
  onTestFinished(server.kill);
  const { whole, erasedSince } = JSON.parse(readFileSync(fileOf('populations.json'), 'utf8'));
  const read = async ({ id }) => (await server.request('GET', `/api/audit/register?population=${id}`)).json;

  const [{ runId }] = (await read(whole)).items;
  await server.request('POST', `/v1/runs/${runId}/abandon`, { body: {} });
  await server.request('POST', `/api/runs/${runId}/erase`, { body: { reason: 'Asked' } });
  expect(await read(whole)).toMatchObject({
    count: whole.count,
    totals: whole.totals,
    population: { digest: whole.digest },
    amountsErased: 0,
  });
  // 0.1.0 itself erased one of these, and its amount with it.
  expect(await read(erasedSince)).toMatchObject({
    count: erasedSince.count,
    totals: whole.totals,
    population: { digest: erasedSince.digest },
    amountsErased: 1,
  });
  expect(await verification(server)).toMatchObject({ verdict: 'intact', erased: 2, statements: 8 });

  // A filter that 0.1.0 logged is part of its entry, and is masked all the same.
  await server.restart({ tools: { 'pay.toml': `${tools['pay.toml']}mask = ["reveal"]` } });
  const letter = await drive(server);
  await letter.begin('pay_large', { order: 'A', amount: 1, reveal: 'reveal=true' });
  const bundle = join(scratchDir(), 'bundle');
  writeFileSync(bundle, (await server.request('GET', '/api/audit/bundle')).text);
  expect(readFileSync(bundle, 'utf8')).not.toContain('reveal=true');
  expect(await verifyBundle(bundle, {})).toMatchObject({ verdict: 'intact' });

  const kept = `select token from sessions union all select hash from links where kind = 'setup' and expires_at = 1799004680190
    union all select value from secrets where value like 'HU-x%'`;
  expect(await withStore(server, ({ query }) => query(kept))).toEqual([]);
});
