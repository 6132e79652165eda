/** Files for auditors. Each is streamed, and is on record before its first byte is sent. */

import type { Context } from 'hono';
import { EXPORTS } from '@/lib/api/audit/routes';
import { type Actor, may } from '@/lib/domain/access/roles';
import { Refusal } from '@/lib/domain/refusal';
import { NO_MASK } from '@/lib/domain/visibility/masking';
import { logAction } from '@/lib/server/ledger/actions/record-action';
import { findBreak } from '@/lib/server/ledger/integrity/intact';
import { publicKeyPem } from '@/lib/server/ledger/integrity/signing';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { everyRun } from '@/lib/server/ledger/projects';
import { refuseCrossSite } from '@/lib/server/platform/http/allow';
import { attachment } from '@/lib/server/platform/http/csv';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { watchOpenAnswers } from '@/lib/server/platform/http/revocation';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { streamed } from '@/lib/server/platform/http/wire';
import { holdsSecrets, maskFor, type Reader, readerOf, revealsOf } from '@/lib/server/visibility/payloads';
import { existingRun } from '@/lib/server/visibility/shown-events';
import { matchingActions } from './action-log';
import { everyWrite } from './every-write';
import { exportBundle } from './export-bundle';
import { actionsCsv, csvName, registerCsv, writesCsv } from './export-csv';
import { historyJson, runReport } from './export-run';
import { described, periodOf, selectItems } from './register';

interface Exported {
  runId?: string;
  /** Every value is unmasked, on request. */
  reveal?: boolean;
  /** The runs whose text the file may hold, if that is not just `runId`. */
  holds?: string[] | 'any';
}

/** The runs that this person's reveals leave unmasked just now. */
async function revealedAmong(reader: Reader, holds: string[] | 'any'): Promise<string[]> {
  if (reader.tools.masked.size === 0) return [];
  const ever = `select distinct run_id from actions where action = 'run.reveal' and actor_id = $1`;
  const ids = holds === 'any' ? (await reader.database.query<[string]>(ever, [reader.actor.id])).flat() : holds;
  return [...(await revealsOf(reader, ids)).keys()].sort();
}

export function exportRoutes(services: Kernel): App {
  const { config, database } = services;
  const watch = watchOpenAnswers(services, 'downloads');
  const reader = (actor: Actor): Reader => readerOf(services, actor);

  async function record(
    c: Context<AppEnv>,
    what: string,
    { runId, reveal, holds = runId ? [runId] : 'any' }: Exported = {},
  ): Promise<void> {
    const { actor } = c.var;
    if (reveal && !may(actor.role, 'resolve'))
      throw new Refusal('forbidden', 'Revealing masked values needs the operator or admin role.');
    // A link on another site must not put a reveal on record in the name of whoever follows it.
    if (reveal && actor.kind === 'user') refuseCrossSite(c);
    watch(c);
    const open = reveal ? [] : await revealedAmong(reader(actor), holds);
    const detail = {
      filter: new URL(c.req.url).search.slice(1, 2000) || undefined,
      revealed: reveal || open.length > 0,
      revealed_runs: open.join(', ') || undefined,
    };
    await logAction(database.db, actor, { action: `export.${what}`, runId, detail });
  }

  return serve(EXPORTS, {
    'GET /api/audit/public-key.pem': ({ c }) =>
      c.body(publicKeyPem(config.auditDir), 200, attachment('application/x-pem-file', 'drydock-public-key.pem')),
    async 'GET /api/audit/register.csv'({ c, actor, query }) {
      const { selection, period, population } = await selectItems(reader(actor), query);
      await record(c, 'register', { holds: selection.map(({ runId }) => runId) });
      const lines = registerCsv(described(reader(actor), selection), { period, population, seed: query.seed });
      return streamed(lines, attachment('text/csv', csvName('register', period)));
    },
    async 'GET /api/audit/writes.csv'({ c, actor, query }) {
      const period = periodOf(query);
      await record(c, 'writes');
      return streamed(
        writesCsv(everyWrite(reader(actor), query), period),
        attachment('text/csv', csvName('writes', period)),
      );
    },
    async 'GET /api/audit/actions.csv'({ c, actor, query }) {
      // Refused now, and not once the answer has begun.
      const period = periodOf(query);
      await record(c, 'actions');
      return streamed(
        actionsCsv(matchingActions(reader(actor), query), period),
        attachment('text/csv', csvName('actions', period)),
      );
    },
    async 'GET /api/audit/bundle'({ c, actor, query: { scope, run, reveal, ...query } }) {
      let runIds = run ? [(await existingRun(services, run)).id] : undefined;
      if (scope === 'register')
        runIds ??= [...new Set((await selectItems(reader(actor), query)).selection.map(({ runId }) => runId))].sort();
      if (actor.projects) runIds ??= await everyRun(database, actor, 'id');
      // Whichever runs it holds, a bundle has what people wrote about all of them.
      await record(c, 'bundle', { runId: run, reveal, holds: 'any' });
      const lines = exportBundle(reader(actor), config.auditDir, { runIds, reveal, filter: c.req.query() });
      return streamed(lines, attachment('application/x-ndjson', 'drydock-bundle.jsonl'));
    },
    async 'GET /api/runs/:id/history.json'({ c, actor, id, query: { reveal } }) {
      const run = await existingRun(services, id);
      await record(c, 'history', { runId: run.id, reveal });
      const mask = reveal ? NO_MASK : await maskFor(reader(actor), run.id);
      const name = `${run.id}.history${mask.isActive && (await holdsSecrets(reader(actor), run.id)) ? '.masked' : ''}.json`;
      return streamed(historyJson(reader(actor), run, mask), attachment('application/json', name));
    },
    async 'GET /api/runs/:id/report'({ c, actor, id }) {
      const run = await existingRun(services, id);
      await record(c, 'report', { runId: run.id });
      const mask = await maskFor(reader(actor), run.id);
      return streamed(runReport(reader(actor), run, mask, await findBreak(database, run.id)), {
        'content-type': 'text/html; charset=utf-8',
        'content-disposition': 'inline',
        'content-security-policy': "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
        'cache-control': 'no-store',
      });
    },
  });
}
