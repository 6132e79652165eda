/** The register, the action log, verification and checkpoints, and revealing a run. */
import { Hono } from 'hono';
import { actionsQuery, periodBody, reasonBody, registerQuery } from '@/lib/api/audit/audit-requests';
import { runParams } from '@/lib/api/vocabulary';
import { logAction } from '@/lib/server/ledger/actions/record-action';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { allow } from '@/lib/server/platform/http/allow';
import { parseBody, parseParams, parseQuery } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { withProgress } from '@/lib/server/platform/http/streams';
import { readerOf } from '@/lib/server/visibility/payloads';
import { existingRun } from '@/lib/server/visibility/shown-events';
import { listActions } from './action-log';
import { signCheckpoint, viewOfCheckpoint } from './checkpoints';
import { freezePopulation, readRegister } from './register';
import { readIntegrity, readStanding } from './standing';
import { verifyStore } from './verify-store';

export function auditRoutes(services: Kernel): Hono<AppEnv> {
  const { database } = services;
  const audit = allow('audit');

  return new Hono<AppEnv>()
    .get('/audit/register', audit, async (c) =>
      c.json(await readRegister(readerOf(services, c), parseQuery(c, registerQuery))),
    )
    .post('/audit/populations', audit, async (c) =>
      c.json(await freezePopulation(readerOf(services, c), await parseBody(c, periodBody)), 201),
    )
    .get('/audit/actions', audit, async (c) =>
      c.json(await listActions(readerOf(services, c), parseQuery(c, actionsQuery))),
    )
    .get('/audit/integrity', audit, async (c) => c.json(await readIntegrity(services)))
    .post('/audit/verify', audit, (c) => withProgress(c, (report) => verifyStore(services, c.var.actor, report)))
    .post('/audit/checkpoints', audit, async (c) => {
      const facts = await signCheckpoint(services);
      await logAction(database.db, c.var.actor, {
        action: 'audit.checkpoint',
        detail: { runs: facts.runs, heads_sha256: facts.heads_sha256 },
      });
      return c.json(viewOfCheckpoint(facts), 201);
    })
    .get('/runs/:id/standing', allow('read'), async (c) =>
      c.json(await readStanding(readerOf(services, c), parseParams(c, runParams).id)),
    )
    .post('/runs/:id/reveal', allow('resolve'), async (c) => {
      const detail = await parseBody(c, reasonBody);
      const { id } = await existingRun(readerOf(services, c), parseParams(c, runParams).id);
      await logAction(database.db, c.var.actor, { action: 'run.reveal', runId: id, detail });
      return c.json(await readStanding(readerOf(services, c), id));
    });
}
