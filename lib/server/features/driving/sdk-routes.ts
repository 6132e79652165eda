/** The routes that Drydock's own SDK uses beside `/v1`. */

import { Hono } from 'hono';
import {
  type KeptInvoke,
  type LeaseAnswer,
  leaseBody,
  releaseBody,
  replayedBody,
  workerBody,
} from '@/lib/api/driving/sdk';
import { homeOf } from '@/lib/domain/access/projects';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { readLog } from '@/lib/server/ledger/read-log';
import { allow } from '@/lib/server/platform/http/allow';
import { parseBody, readValue } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { streamed } from '@/lib/server/platform/http/wire';
import { awaitDueRuns } from './due-runs';
import { readKeptInvoke } from './kept-invoke';
import { continueAttempt, driverOf, type Opened, openRun, passGate, release } from './lease';
import { drive, openNamed, requireOwn } from './own-runs';
import { reportReplay } from './report-replay';

const effectsOf = (tools: Kernel['tools']): LeaseAnswer['effects'] =>
  Object.fromEntries(tools.list().map((tool) => [tool.name, tool.trust_completion ? tool.effect : 'write']));

export function sdkRoutes(services: Kernel): Hono<AppEnv> {
  const { database, config, tools } = services;
  return new Hono<AppEnv>()
    .post('/runs/:id/lease', allow('drive'), async (c) => {
      const { token, recordPrompts, continueAt, named, unlessWaiting, ...asked } = await parseBody(c, leaseBody);
      const driver = { ...driverOf(c), token };
      const leaseMs = Math.min(asked.leaseMs ?? config.leaseTtlMs, config.leaseTtlMs);
      const terms = { recordPrompts, sdk: { leaseMs } };
      if (continueAt !== undefined) {
        await continueAttempt(services, driver, terms, continueAt);
        return c.json({ leaseMs } satisfies LeaseAnswer);
      }
      const head = asked.head === undefined ? undefined : readValue('head', asked.head);
      const open = (runId: string): Promise<Opened> =>
        openRun(services, { ...driver, runId }, terms, { head, named, unlessWaiting });
      const { runId, length } = await (named ? openNamed(services, driver, open) : open(driver.runId));
      const answer: LeaseAnswer = {
        leaseMs,
        run: runId === driver.runId ? undefined : runId,
        effects: effectsOf(tools),
      };
      async function* lines(): AsyncGenerator<string> {
        yield JSON.stringify(answer);
        for await (const page of readLog(database, runId, length)) yield `\n${page.join('\n')}`;
      }
      return length === 0 ? c.json(answer) : streamed(lines(), { 'content-type': 'application/jsonl' });
    })
    .get('/runs/:id/kept-invoke', allow('drive'), async (c) => {
      const read = (runId: string): Promise<KeptInvoke> =>
        services.ledger.transact(runId, (run) => readKeptInvoke(services, requireOwn(run, c.var.actor)));
      return c.json(await openNamed(services, driverOf(c), read));
    })
    .post('/due-runs', allow('drive'), async (c) => {
      const { waitMs, ...wanted } = await parseBody(c, workerBody);
      return c.json(
        await awaitDueRuns(
          services,
          { ...wanted, project: homeOf(c.var.actor) },
          Date.now() + waitMs,
          c.req.raw.signal,
        ),
      );
    })
    .post('/runs/:id/replayed', allow('drive'), async (c) => {
      const { before } = await parseBody(c, replayedBody);
      const driver = driverOf(c);
      await drive(services, driver, (run) => reportReplay(services, run, passGate(services, run, driver), before));
      return c.body(null, 204);
    })
    .post('/runs/:id/release', allow('drive'), async (c) => {
      await release(services, driverOf(c), await parseBody(c, releaseBody));
      return c.body(null, 204);
    });
}
