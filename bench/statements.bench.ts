/** Reconciling a long statement against as many writes while agents append. It prints figures and judges none. */
import { appendFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { test } from '@/e2e/fixtures';
import { withStore } from '@/test/inspect-store';
import { PAYMENT_TOOLS } from '@/test/payments';
import { runCli } from '@/test/server';
import { ENGINES, scratchDir } from '@/test/store';
import { beside } from './beside-agents';

const START = Date.UTC(2026, 0, 1);
const APART_MS = 2000;
const PER_FILL = 50_000;

const FILL = `
  insert into writes (run_id, seq, tool, effect, basis, identity, identified_by, nth, subject, key, amount, currency, provider_id, outcome, at)
  select ('00000000-0000-4000-8000-' || lpad(nth::text, 12, '0'))::uuid, 3, 'refund', 'write', 'bench', lpad(nth::text, 32, '0'),
    'subject', 0, md5(nth::text), 'refund:' || lpad(nth::text, 32, '0'), nth % 900 + 1.25, 'USD', 're_' || lpad(nth::text, 24, '0'),
    'done', ${START} + nth::float8 * ${APART_MS}
  from generate_series($1::int, $2::int) as nth`;

/** In every thousand rows, one has another amount, and one is a payment that no write accounts for. */
function rowOf(nth: number): string {
  const name = String(nth % 1000 === 1 ? nth + 1e9 : nth);
  const amount = `${(nth % 900) + 1}.${nth % 1000 === 2 ? 26 : 25}`;
  return `re_${name.padStart(24, '0')},${amount},usd,${new Date(START + nth * APART_MS).toISOString()},refund:${name.padStart(32, '0')}\n`;
}

for (const engine of ENGINES) {
  test.describe(engine, () => {
    test.use({ engine, serverOptions: { tools: PAYMENT_TOOLS } });

    for (const rows of [100_000, 1_000_000]) {
      test(`${rows} rows`, async ({ server }) => {
        const file = join(scratchDir(), 'statement.csv');
        appendFileSync(file, 'id,amount,currency,time,reference\n');
        await withStore(server, async ({ query }) => {
          for (let from = 0; from < rows; from += PER_FILL) {
            await query(FILL, [from, from + PER_FILL - 1]);
            appendFileSync(file, Array.from({ length: PER_FILL }, (_, nth) => rowOf(from + nth)).join(''));
          }
          for (const upkeep of ['vacuum analyze writes', 'checkpoint']) await query(upkeep);
        });
        const figures = await beside(server, async () => {
          const env = { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token };
          const { code, stdout, stderr } = await runCli(['reconcile', file, '--tool', 'refund', '--json'], env);
          expect(code, stderr).toBe(1);
          const each = rows / 1000;
          expect(JSON.parse(stdout).counts).toMatchObject({
            matched: rows - 2 * each,
            amount_differs: each,
            missing_at_provider: each,
            unknown_to_drydock: each,
          });
        });
        console.log(engine, rows, JSON.stringify({ ...figures, load: loadavg()[0] }));
      });
    }
  });
}
