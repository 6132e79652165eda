/** The register, the action log, verification and checkpoints, and revealing a run. */
import { AUDIT } from '@/lib/api/audit/routes';
import type { Actor } from '@/lib/domain/access/roles';
import { logAction } from '@/lib/server/ledger/actions/record-action';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { type Reader, readerOf } from '@/lib/server/visibility/payloads';
import { existingRun } from '@/lib/server/visibility/shown-events';
import { listActions } from './action-log';
import { signCheckpoint, viewOfCheckpoint } from './checkpoints';
import { listWrites } from './every-write';
import { freezePopulation } from './freeze';
import { readRegister } from './register';
import { readIntegrity, readStanding } from './standing';
import { verifyStore } from './verify-store';

export function auditRoutes(services: Kernel): App {
  const { db } = services.database;
  const reader = (actor: Actor): Reader => readerOf(services, actor);
  return serve(AUDIT, {
    'GET /api/audit/register': ({ actor, query }) => readRegister(reader(actor), query),
    'POST /api/audit/populations': ({ actor, body }) => freezePopulation(services, actor, body),
    'GET /api/audit/writes': ({ actor, query }) => listWrites(reader(actor), query),
    'GET /api/audit/actions': ({ actor, query }) => listActions(reader(actor), query),
    'GET /api/audit/integrity': () => readIntegrity(services),
    'POST /api/audit/verify':
      ({ actor }) =>
      (report) =>
        verifyStore(services, actor, report),
    async 'POST /api/audit/checkpoints'({ actor }) {
      const facts = await signCheckpoint(services);
      const detail = { runs: facts.runs, heads_sha256: facts.heads_sha256 };
      await logAction(db, actor, { action: 'audit.checkpoint', detail });
      return viewOfCheckpoint(facts);
    },
    'GET /api/runs/:id/standing': ({ actor, id }) => readStanding(reader(actor), id),
    async 'POST /api/runs/:id/reveal'({ actor, id, body }) {
      const run = await existingRun(services, id);
      await logAction(db, actor, { action: 'run.reveal', runId: run.id, detail: body });
      return readStanding(reader(actor), run.id);
    },
  });
}
