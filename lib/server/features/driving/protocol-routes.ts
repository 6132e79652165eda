/** The routes that an agent drives a run with. Each checks the token, the size, the id, the lease and then the body. */

import { randomUUID } from 'node:crypto';
import { Hono } from 'hono';
import { logQuery, openRequest } from '@/lib/api/driving/v1';
import { isRefusal, Refusal } from '@/lib/domain/refusal';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { readLog } from '@/lib/server/ledger/read-log';
import { readRun } from '@/lib/server/ledger/run-row';
import { allow } from '@/lib/server/platform/http/allow';
import { parseQuery, readBody } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { answer, answerList, readRequest, runIdOf } from '@/lib/server/platform/http/wire';
import { maskFor, readerOf } from '@/lib/server/visibility/payloads';
import { maskedLog } from '@/lib/server/visibility/shown-log';
import { DRIVE_STEPS } from './drive-steps';
import { driverOf, heartbeat, isClientDriven, openRun, release } from './lease';
import { drive } from './own-runs';

const STEP_ROUTES = [
  'events',
  'client-model-intent',
  'client-model-completion',
  'client-tool-intent',
  'client-tool-completion',
] as const;

export function clientRunRoutes(services: Kernel): Hono<AppEnv> {
  const { database, config } = services;
  const routes = new Hono<AppEnv>().basePath('/client-runs');

  routes.post('/', allow('drive'), async (c) => {
    const { run_id: run = randomUUID(), record_prompts } = readRequest(openRequest, await readBody(c));
    const { created, token, length } = await openRun(services, driverOf(c, run), { recordPrompts: record_prompts });
    return answerList({ run, drive_token: token }, 'log', readLog(database, run, length), created ? 201 : 200);
  });

  routes.get('/:id/log', allow('readLogs'), async (c) => {
    const { from_seq } = parseQuery(c, logQuery);
    const { id, record } = await readRun(database, runIdOf(c));
    if (!isClientDriven(record)) throw new Refusal('unknown_run', `There is no client-driven run ${id}.`);
    const mask = await maskFor(readerOf(services, c.var.actor), id);
    return answerList(
      {},
      'log',
      maskedLog(database, { runId: id, mask, from: from_seq, before: record.summary.fold.nextSeq }),
    );
  });

  for (const name of STEP_ROUTES) {
    routes.post(`/:id/${name}`, allow('drive'), async (c) => {
      const body = await readBody(c);
      const driver = driverOf(c);
      const result = await drive(services, driver, (run) => DRIVE_STEPS[name](services, run, driver, body));
      if (isRefusal(result)) throw result;
      return answer(result);
    });
  }

  routes.post('/:id/heartbeat', allow('drive'), async (c) => {
    await heartbeat(services, driverOf(c));
    return answer({ lapses_in_seconds: Math.ceil(config.leaseTtlMs / 1000) });
  });

  routes.post('/:id/release', allow('drive'), async (c) => {
    const driver = driverOf(c);
    return answer({ released: await drive(services, driver, (run) => release(services, run, driver)) });
  });

  routes.post('/:id/model-step', allow('drive'), () => {
    throw new Refusal('model_executor_unavailable', 'Drydock records model calls and does not make them.');
  });
  routes.post('/:id/tool-step', allow('drive'), () => {
    throw new Refusal('tool_registry_unavailable', 'Drydock records tool calls and does not make them.');
  });

  return routes;
}
