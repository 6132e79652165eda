/** The routes that an agent drives a run with. Each checks the token, the size, the id, the lease and then the body. */

import { randomUUID } from 'node:crypto';
import { Hono } from 'hono';
import {
  appendRequest,
  logQuery,
  modelCompletionRequest,
  modelIntentRequest,
  openRequest,
  toolCompletionRequest,
  toolIntentRequest,
} from '@/lib/api/driving/v1';
import type { Actor } from '@/lib/domain/access/roles';
import type { Attempt } from '@/lib/domain/driving/attempts';
import { isRefusal, Refusal } from '@/lib/domain/refusal';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { readLog } from '@/lib/server/ledger/read-log';
import { readRun } from '@/lib/server/ledger/run-row';
import { allow } from '@/lib/server/platform/http/allow';
import { parseQuery, readBody } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { answer, answerList, readRequest, runIdOf } from '@/lib/server/platform/http/wire';
import { maskFor, readerOf } from '@/lib/server/visibility/payloads';
import { maskedLog } from '@/lib/server/visibility/shown-log';
import { appendEvents } from './append-events';
import { beginModelCall } from './begin-call';
import { beginToolCall } from './begin-tool-call';
import { completeModelCall, completeToolCall } from './complete-call';
import { keepReport } from './keep-report';
import { keepInvoke } from './kept-invoke';
import { driverOf, heartbeat, isClientDriven, openRun, passGate, release } from './lease';
import { drive } from './own-runs';

type DriveCommand = (run: Draft, attempt: Attempt, body: string, actor: Actor) => Promise<unknown>;

export function clientRunRoutes(services: Kernel): Hono<AppEnv> {
  const { database, config } = services;
  const routes = new Hono<AppEnv>().basePath('/client-runs');

  const mount = (name: string, step: DriveCommand): void => {
    routes.post(`/:id/${name}`, allow('drive'), async (c) => {
      const body = await readBody(c);
      const driver = driverOf(c);
      const result = await drive(services, driver, (run) =>
        step(run, passGate(services, run, driver, body), body, driver.actor),
      );
      if (isRefusal(result)) throw result;
      return answer(result);
    });
  };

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

  mount('events', async (run, attempt, body, actor) => {
    const { events, given } = readRequest(appendRequest, body);
    const appended = await appendEvents(services, run, actor, attempt, events);
    keepInvoke(run, given);
    return { appended };
  });

  mount('client-model-intent', (run, attempt, body) =>
    beginModelCall(services, run, attempt, readRequest(modelIntentRequest, body)),
  );

  mount('client-model-completion', async (run, attempt, body) => {
    const request = readRequest(modelCompletionRequest, body);
    await completeModelCall(services, run, attempt, request);
    return { seq: request.seq, completed: true };
  });

  mount('client-tool-intent', async (run, attempt, body) => {
    const request = readRequest(toolIntentRequest, body);
    const begun = await beginToolCall(services, run, attempt, request);
    keepInvoke(run, request.given);
    return begun;
  });

  // Not through `mount`: a driver that has lost its lease is refused, yet what it says of its write is still kept.
  routes.post('/:id/client-tool-completion', allow('drive'), async (c) => {
    const body = await readBody(c);
    const driver = driverOf(c);
    const complete = async (run: Draft): Promise<unknown> => {
      try {
        const attempt = passGate(services, run, driver, body);
        const request = readRequest(toolCompletionRequest, body);
        await completeToolCall(services, run, attempt, request);
        return { seq: request.seq, completed: true };
      } catch (refusal) {
        if (isRefusal(refusal)) await keepReport(services, run, driver, body, refusal);
        throw refusal;
      }
    };
    return answer(await drive(services, driver, complete));
  });

  routes.post('/:id/heartbeat', allow('drive'), async (c) => {
    await heartbeat(services, driverOf(c));
    return answer({ lapses_in_seconds: Math.ceil(config.leaseTtlMs / 1000) });
  });

  routes.post('/:id/release', allow('drive'), async (c) => answer({ released: await release(services, driverOf(c)) }));

  routes.post('/:id/model-step', allow('drive'), () => {
    throw new Refusal('model_executor_unavailable', 'Drydock records model calls and does not make them.');
  });
  routes.post('/:id/tool-step', allow('drive'), () => {
    throw new Refusal('tool_registry_unavailable', 'Drydock records tool calls and does not make them.');
  });

  return routes;
}
