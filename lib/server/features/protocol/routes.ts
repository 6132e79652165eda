/** The `/v1` routes that read runs and act on them without holding their lease. */

import type { Context } from 'hono';
import { Hono } from 'hono';
import { abandonRequest, forkRequest, listQuery, logQuery, resolveRequest, resumeRequest } from '@/lib/api/driving/v1';
import { isTerminal, statusHasDetail } from '@/lib/domain/log/fold';
import { Refusal } from '@/lib/domain/refusal';
import { printJson } from '@/lib/json/print';
import { closeAbandonedBranches } from '@/lib/server/features/cases/abandon-branches';
import { abandon } from '@/lib/server/features/cases/close-run';
import { requireRun } from '@/lib/server/features/cases/decision';
import { resolveOpenWrite } from '@/lib/server/features/cases/resolve';
import { driverOf, passGate } from '@/lib/server/features/driving/lease';
import { INDEX_READER } from '@/lib/server/features/search/indexer';
import { runPage } from '@/lib/server/features/search/run-page';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { allow } from '@/lib/server/platform/http/allow';
import { parseQuery, readBody } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { answer, answerList, readRequest, runIdOf, streamed } from '@/lib/server/platform/http/wire';
import type { Reader } from '@/lib/server/visibility/payloads';
import { maskFor, readerOf } from '@/lib/server/visibility/payloads';
import { existingRun } from '@/lib/server/visibility/shown-events';
import { maskedLog } from '@/lib/server/visibility/shown-log';
import { version } from '@/package.json';
import { forksOf, refuseFork, refuseResume } from './server-driven';
import { allListEntries, listEntries, runView } from './views';

export function operatorRoutes(services: Kernel): Hono<AppEnv> {
  const { ledger, database, tools } = services;
  const routes = new Hono<AppEnv>();
  const reader = (c: Context<AppEnv>): Reader => readerOf(services, c.var.actor);
  const runAt = (c: Context<AppEnv>): Promise<RunRow> => existingRun(services, runIdOf(c));

  routes.get('/capabilities', allow('readLogs'), () => answer({ capabilities: { fork: false }, server: { version } }));

  routes.get('/client-tools', allow('readLogs'), () => {
    const given = (fields: string[]): string[] | undefined => (fields.length > 0 ? fields : undefined);
    const client_tools = tools.list().map((tool) => ({
      name: tool.name,
      effect: tool.effect,
      input_schema: tool.input_schema,
      output_schema: tool.output_schema,
      trust_completion: tool.trust_completion,
      require_equal: given(tool.require_equal),
      idempotency_key: given(tool.idempotency_key),
    }));
    return answer({ client_tools });
  });

  routes.get('/runs', allow('readLogs'), async (c) => {
    const query = parseQuery(c, listQuery);
    if (Object.keys(query).length > 0) {
      const actor = { ...INDEX_READER, projects: c.var.actor.projects };
      const { runs, nextCursor } = await runPage({ database, tools, actor }, query, query.limit ?? 50);
      return answer({ runs: await listEntries(reader(c), runs), next_cursor: nextCursor });
    }
    async function* pages(): AsyncGenerator<string[]> {
      for await (const entries of allListEntries(reader(c))) yield entries.map(printJson);
    }
    return answerList({}, 'runs', pages());
  });

  routes.get('/runs/:id', allow('readLogs'), async (c) => answer(await runView(reader(c), await runAt(c))));

  routes.get('/runs/:id/replay', allow('readLogs'), async (c) => {
    const { status, usage, event_count, pending } = await runView(reader(c), await runAt(c));
    return answer({ status, usage, next_seq: event_count, pending });
  });

  // It sends what is there and ends, as Salvor's does for a run that it is not driving. The console has its own feed.
  routes.get('/runs/:id/events', allow('readLogs'), async (c) => {
    const { from_seq } = parseQuery(c, logQuery);
    const lastSeen = c.req.header('last-event-id') ?? '';
    const from = /^\d+$/.test(lastSeen) ? Number(lastSeen) + 1 : from_seq;
    const run = await runAt(c);
    const { status: state, nextSeq } = run.record.summary.fold;
    const { status } = await runView(reader(c), run);
    const detached = !(statusHasDetail(state) || state === 'needs_reconciliation') || undefined;
    async function* frames(): AsyncGenerator<string> {
      let seq = from;
      const mask = await maskFor(reader(c), run.id);
      for await (const page of maskedLog(database, { runId: run.id, mask, from, before: nextSeq })) {
        yield page.map((envelope) => `id: ${seq++}\ndata: ${envelope}\n\n`).join('');
      }
      yield `event: end\ndata: ${printJson({ status, detached })}\n\n`;
    }
    return streamed(frames(), { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' });
  });

  routes.post('/runs/:id/resolve', allow('resolve'), async (c) => {
    const body = await readBody(c);
    const id = runIdOf(c);
    const { output } = readRequest(resolveRequest, body);
    await ledger.transact(id, (run) => {
      requireRun(run);
      return resolveOpenWrite(services, run, { actor: c.get('actor'), route: 'v1', output, takeOver: true });
    });
    return answer({ run: id, resolved: true, status: { state: 'running' } });
  });

  routes.post('/client-runs/:id/resolve', allow('resolve'), async (c) => {
    const body = await readBody(c);
    const driver = driverOf(c);
    await ledger.transact(driver.runId, (run) => {
      passGate(services, run, driver, body);
      const { output } = readRequest(resolveRequest, body);
      const { actor } = driver;
      return resolveOpenWrite(services, run, { actor, route: 'v1', output, takeOver: false, keepLease: true });
    });
    return answer({ run: driver.runId, resolved: true });
  });

  routes.post('/runs/:id/abandon', allow('resolve'), async (c) => {
    const body = await readBody(c);
    const id = runIdOf(c);
    const { reason } = readRequest(abandonRequest, body || '{}');
    await ledger.transact(id, (run) => abandon(run, { actor: c.get('actor'), route: 'v1', reason }, true));
    await closeAbandonedBranches(services);
    const run = await existingRun({ database }, id);
    const { status } = await runView(reader(c), run);
    return answer({ run: id, abandoned: true, appended_seq: run.record.summary.fold.statusSeq, status });
  });

  routes.post('/runs/:id/resume', allow('resolve'), async (c) => {
    const body = await readBody(c);
    const id = runIdOf(c);
    const run = await refuseResume(reader(c), id, () => readRequest(resumeRequest, body || '{}').input);
    const { status: outcome } = run.record.summary.fold;
    if (!isTerminal(outcome))
      throw new Refusal('unknown_agent', 'Drydock does not hold this run’s agent, and cannot drive it.');
    return answer({ run: id, outcome, status: (await runView(reader(c), run)).status });
  });

  routes.post('/runs/:id/fork', allow('resolve'), async (c) => {
    const body = await readBody(c);
    const id = runIdOf(c);
    const { from_node } = readRequest(forkRequest, body);
    return refuseFork(reader(c), await existingRun({ database }, id), from_node);
  });

  routes.get('/runs/:id/forks', allow('readLogs'), async (c) => {
    const { id } = await runAt(c);
    return answer({ run: id, derived: true, forks: await forksOf(reader(c), id) });
  });

  return routes;
}
