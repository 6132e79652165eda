/** Files for auditors. Each is streamed, and is on record before its first byte is sent. */
import { type Context, Hono } from 'hono';
import { actionsQuery, bundleQuery, registerQuery, revealQuery } from '@/lib/api/audit/audit-requests';
import { runParams } from '@/lib/api/vocabulary';
import { may } from '@/lib/domain/access/roles';
import { Refusal } from '@/lib/domain/refusal';
import { NO_MASK } from '@/lib/domain/visibility/masking';
import { logAction } from '@/lib/server/ledger/actions/record-action';
import { findBreak } from '@/lib/server/ledger/integrity/intact';
import { publicKeyPem } from '@/lib/server/ledger/integrity/signing';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { allow, refuseCrossSite } from '@/lib/server/platform/http/allow';
import { parseParams, parseQuery } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { watchOpenAnswers } from '@/lib/server/platform/http/revocation';
import { streamed } from '@/lib/server/platform/http/wire';
import { maskFor, readerOf } from '@/lib/server/visibility/payloads';
import { existingRun } from '@/lib/server/visibility/shown-events';
import { matchingActions } from './action-log';
import { exportBundle } from './export-bundle';
import { actionsCsv, registerCsv } from './export-csv';
import { historyJson, runReport } from './export-run';
import { described, periodOf, selectItems } from './register';

const attachment = (type: string, name: string): Record<string, string> => ({
  'content-type': `${type}; charset=utf-8`,
  'content-disposition': `attachment; filename="${name}"`,
  'cache-control': 'no-store',
});

export function exportRoutes(services: Kernel): Hono<AppEnv> {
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
      const { selection } = await selectItems(readerOf(services, c), parseQuery(c, registerQuery));
      await record(c, 'register');
      return streamed(
        registerCsv(described(readerOf(services, c), selection)),
        attachment('text/csv', 'drydock-register.csv'),
      );
    })
    .get('/audit/actions.csv', audit, async (c) => {
      const query = parseQuery(c, actionsQuery);
      // Refused now, and not once the answer has begun.
      periodOf(query);
      await record(c, 'actions');
      return streamed(
        actionsCsv(matchingActions(readerOf(services, c), query)),
        attachment('text/csv', 'drydock-actions.csv'),
      );
    })
    .get('/audit/bundle', audit, async (c) => {
      const { scope, run, reveal, ...query } = parseQuery(c, bundleQuery);
      const reader = readerOf(services, c);
      let runIds = run ? [(await existingRun(reader, run)).id] : undefined;
      if (scope === 'register')
        runIds ??= [...new Set((await selectItems(reader, query)).selection.map(({ runId }) => runId))].sort();
      await record(c, 'bundle', { runId: run, reveal });
      const lines = exportBundle(reader, config.auditDir, { runIds, reveal, filter: c.req.query() });
      return streamed(lines, attachment('application/x-ndjson', 'drydock-bundle.jsonl'));
    })
    .get('/runs/:id/history.json', audit, async (c) => {
      const { reveal } = parseQuery(c, revealQuery);
      const run = await existingRun(readerOf(services, c), parseParams(c, runParams).id);
      await record(c, 'history', { runId: run.id, reveal });
      const mask = reveal ? NO_MASK : await maskFor(readerOf(services, c), run.id);
      const name = `${run.id}.history${mask.used ? '.masked' : ''}.json`;
      return streamed(historyJson(readerOf(services, c), run, mask), attachment('application/json', name));
    })
    .get('/runs/:id/report', audit, async (c) => {
      const run = await existingRun(readerOf(services, c), parseParams(c, runParams).id);
      await record(c, 'report', { runId: run.id });
      return streamed(
        runReport(
          readerOf(services, c),
          run,
          await maskFor(readerOf(services, c), run.id),
          await findBreak(database, run.id),
        ),
        {
          'content-type': 'text/html; charset=utf-8',
          'content-disposition': 'inline',
          'content-security-policy': "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
          'cache-control': 'no-store',
        },
      );
    });
}
