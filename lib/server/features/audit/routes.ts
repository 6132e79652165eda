/** The register, the action log, verification and checkpoints, and revealing and erasing a run. */
import { Hono } from 'hono';
import {
  actionsQuery,
  erasureBody,
  erasureQuery,
  periodBody,
  reasonBody,
  registerQuery,
} from '@/lib/api/audit/audit-requests';
import { runParams } from '@/lib/api/runs/runs';
import { countErasable, eraseClosedBefore, eraseFamily } from '@/lib/server/features/erasure/erase';
import { logAction } from '@/lib/server/ledger/actions/record-action';
import { allow, readerOf } from '@/lib/server/platform/http/allow';
import { parseBody, parseParams, parseQuery } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { withProgress } from '@/lib/server/platform/http/streams';
import type { Services } from '@/lib/server/services';
import { existingRun } from '@/lib/server/visibility/shown-events';
import { listActions } from './action-log';
import { signCheckpoint, viewOfCheckpoint } from './checkpoints';
import { freezePopulation, readRegister } from './register';
import { readIntegrity, readStanding } from './standing';
import { verifyStore } from './verify-store';

const DAY_MS = 86_400_000;

export function auditRoutes(services: Services): Hono<AppEnv> {
  const { database } = services;
  const [audit, admin] = [allow('audit'), allow('administer')];

  return new Hono<AppEnv>()
    .get('/audit/register', audit, async (c) => c.json(await readRegister(readerOf(c), parseQuery(c, registerQuery))))
    .post('/audit/populations', audit, async (c) =>
      c.json(await freezePopulation(readerOf(c), await parseBody(c, periodBody)), 201),
    )
    .get('/audit/actions', audit, async (c) => c.json(await listActions(readerOf(c), parseQuery(c, actionsQuery))))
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
      c.json(await readStanding(readerOf(c), parseParams(c, runParams).id)),
    )
    .post('/runs/:id/reveal', allow('resolve'), async (c) => {
      const detail = await parseBody(c, reasonBody);
      const { id } = await existingRun(readerOf(c), parseParams(c, runParams).id);
      await logAction(database.db, c.var.actor, { action: 'run.reveal', runId: id, detail });
      return c.json(await readStanding(readerOf(c), id));
    })
    .post('/runs/:id/erase', admin, async (c) => {
      await eraseFamily(services, c.var.actor, parseParams(c, runParams).id, (await parseBody(c, reasonBody)).reason);
      return c.body(null, 204);
    })
    .get('/erasure', admin, async (c) => {
      const before = Date.now() - parseQuery(c, erasureQuery).days * DAY_MS;
      return c.json({ before, count: await countErasable(database, before) });
    })
    .post('/erasure', admin, async (c) => {
      const body = await parseBody(c, erasureBody);
      return withProgress(c, (report) => eraseClosedBefore(services, c.var.actor, body, report));
    });
}
