/** The routes that Drydock's own SDK uses beside `/v1`. */
import { Hono } from 'hono';
import { type LeaseAnswer, leaseBody, releaseBody, replayedBody, workerBody } from '@/lib/api/driving/sdk';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { readLog } from '@/lib/server/ledger/read-log';
import { allow } from '@/lib/server/platform/http/allow';
import { parseBody, readValue } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { streamed } from '@/lib/server/platform/http/wire';
import { awaitDueRuns } from './due-runs';
import { continueAttempt, driverOf, openRun, passGate, release } from './lease';
import { reportReplay } from './report-replay';

export function sdkRoutes(services: Kernel): Hono<AppEnv> {
  const { ledger, database, config } = services;
  return new Hono<AppEnv>()
    .post('/runs/:id/lease', allow('drive'), async (c) => {
      const {
        token,
        recordPrompts,
        continueAt,
        head,
        unlessWaiting,
        leaseMs: wanted = config.leaseTtlMs,
      } = await parseBody(c, leaseBody);
      const driver = { ...driverOf(c), token };
      const leaseMs = Math.min(wanted, config.leaseTtlMs);
      const terms = { recordPrompts, sdk: { leaseMs } };
      const length =
        continueAt === undefined
          ? (
              await openRun(services, driver, terms, {
                head: head === undefined ? undefined : readValue('head', head),
                unlessWaiting,
              })
            ).length
          : await continueAttempt(services, driver, terms, continueAt).then(() => 0);
      async function* lines(): AsyncGenerator<string> {
        yield JSON.stringify({ leaseMs } satisfies LeaseAnswer);
        for await (const page of readLog(database, driver.runId, length)) yield `\n${page.join('\n')}`;
      }
      if (length === 0) return c.json({ leaseMs } satisfies LeaseAnswer);
      return streamed(lines(), { 'content-type': 'application/jsonl' });
    })
    .post('/due-runs', allow('drive'), async (c) => {
      const { waitMs, ...wanted } = await parseBody(c, workerBody);
      return c.json(await awaitDueRuns(services, wanted, Date.now() + waitMs, c.req.raw.signal));
    })
    .post('/runs/:id/replayed', allow('drive'), async (c) => {
      const { before } = await parseBody(c, replayedBody);
      const driver = driverOf(c);
      await ledger.transact(driver.runId, (run) =>
        reportReplay(services, run, passGate(services, run, driver), before),
      );
      return c.body(null, 204);
    })
    .post('/runs/:id/release', allow('drive'), async (c) => {
      await release(services, driverOf(c), await parseBody(c, releaseBody));
      return c.body(null, 204);
    });
}
