/** Files for auditors. Each is streamed, and is on record before its first byte is sent. */
import { type Context, Hono } from 'hono';
import { actionsQuery, bundleQuery, registerQuery, revealQuery } from '@/lib/api/audit-requests';
import { runParams } from '@/lib/api/runs';
import { NO_MASK } from '@/lib/domain/masking';
import { Refusal } from '@/lib/domain/refusal';
import { may } from '@/lib/domain/roles';
import { matchingActions } from '@/lib/server/audit/action-log';
import { exportBundle } from '@/lib/server/audit/export-bundle';
import { actionsCsv, registerCsv } from '@/lib/server/audit/export-csv';
import { historyJson, runReport } from '@/lib/server/audit/export-run';
import { logAction } from '@/lib/server/audit/record-action';
import { described, periodOf, selectItems } from '@/lib/server/audit/register';
import { publicKeyPem } from '@/lib/server/audit/signing';
import { findBreak } from '@/lib/server/audit/verify-store';
import { maskFor } from '@/lib/server/queries/payloads';
import { existingRun } from '@/lib/server/queries/shown-events';
import type { Services } from '@/lib/server/services';
import { allow, readerOf, refuseCrossSite } from './allow';
import { parseParams, parseQuery } from './body';
import type { AppEnv } from './env';
import { watchOpenAnswers } from './revocation';
import { streamed } from './v1/wire';

const attachment = (type: string, name: string): Record<string, string> => ({
  'content-type': `${type}; charset=utf-8`,
  'content-disposition': `attachment; filename="${name}"`,
  'cache-control': 'no-store',
});

export function exportRoutes(services: Services): Hono<AppEnv> {
  const { config, database } = services;
  const watch = watchOpenAnswers(services, 'downloads');
  const audit = allow('audit');

  async function record(
    c: Context<AppEnv>,
    what: string,
    { runId, reveal }: { runId?: string; reveal?: boolean } = {},
  ): Promise<void> {
    const { actor } = c.var;
    if (reveal && !may(actor.role, 'resolve'))
      throw new Refusal('forbidden', 'Revealing masked values needs the operator or admin role.');
    // A link on another site must not put a reveal on record in the name of whoever follows it.
    if (reveal && actor.kind === 'user') refuseCrossSite(c);
    watch(c);
    const detail = { filter: new URL(c.req.url).search.slice(1, 2000) || undefined, revealed: reveal };
    await logAction(database.db, actor, { action: `export.${what}`, runId, detail });
  }

  return new Hono<AppEnv>()
    .get('/audit/public-key.pem', audit, (c) =>
      c.body(publicKeyPem(config.auditDir), 200, attachment('application/x-pem-file', 'drydock-public-key.pem')),
    )
    .get('/audit/register.csv', audit, async (c) => {
      const { selection } = await selectItems(readerOf(c), parseQuery(c, registerQuery));
      await record(c, 'register');
      return streamed(registerCsv(described(readerOf(c), selection)), attachment('text/csv', 'drydock-register.csv'));
    })
    .get('/audit/actions.csv', audit, async (c) => {
      const query = parseQuery(c, actionsQuery);
      // Refused now, and not once the answer has begun.
      periodOf(query);
      await record(c, 'actions');
      return streamed(actionsCsv(matchingActions(readerOf(c), query)), attachment('text/csv', 'drydock-actions.csv'));
    })
    .get('/audit/bundle', audit, async (c) => {
      const { scope, run, reveal, ...query } = parseQuery(c, bundleQuery);
      const reader = readerOf(c);
      let runIds = run ? [(await existingRun(reader, run)).id] : undefined;
      if (scope === 'register')
        runIds ??= [...new Set((await selectItems(reader, query)).selection.map(({ runId }) => runId))].sort();
      await record(c, 'bundle', { runId: run, reveal });
      const lines = exportBundle(reader, config.auditDir, { runIds, reveal, filter: c.req.query() });
      return streamed(lines, attachment('application/x-ndjson', 'drydock-bundle.jsonl'));
    })
    .get('/runs/:id/history.json', audit, async (c) => {
      const { reveal } = parseQuery(c, revealQuery);
      const run = await existingRun(readerOf(c), parseParams(c, runParams).id);
      await record(c, 'history', { runId: run.id, reveal });
      const mask = reveal ? NO_MASK : await maskFor(readerOf(c), run.id);
      const name = `${run.id}.history${mask.used ? '.masked' : ''}.json`;
      return streamed(historyJson(readerOf(c), run, mask), attachment('application/json', name));
    })
    .get('/runs/:id/report', audit, async (c) => {
      const run = await existingRun(readerOf(c), parseParams(c, runParams).id);
      await record(c, 'report', { runId: run.id });
      return streamed(
        runReport(readerOf(c), run, await maskFor(readerOf(c), run.id), await findBreak(database, run.id)),
        {
          'content-type': 'text/html; charset=utf-8',
          'content-disposition': 'inline',
          'content-security-policy': "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
          'cache-control': 'no-store',
        },
      );
    });
}
