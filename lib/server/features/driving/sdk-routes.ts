/** The routes that Drydock's own SDK uses beside `/v1`. */

import { type Context, Hono } from 'hono';
import { type KeptInvoke, leaseBody, workerBody } from '@/lib/api/driving/sdk';
import { readStep, type StepLine } from '@/lib/api/driving/steps';
import { logQuery } from '@/lib/api/driving/v1';
import type { ErrorBody } from '@/lib/api/errors';
import { homeOf } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { LIMITS } from '@/lib/domain/limits';
import { isRefusal, Refusal } from '@/lib/domain/refusal';
import { printJson } from '@/lib/json/print';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { readLog, readPage } from '@/lib/server/ledger/read-log';
import { storeTime } from '@/lib/server/platform/clock';
import { allow } from '@/lib/server/platform/http/allow';
import { parseBody, parseQuery, readBody } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { overLimit } from '@/lib/server/platform/http/throttle';
import { streamed } from '@/lib/server/platform/http/wire';
import { DRIVE_STEPS } from './drive-steps';
import { awaitDueRuns } from './due-runs';
import { readKeptInvoke } from './kept-invoke';
import { driverOf, type Opened, passGate } from './lease';
import { drive, openNamed, requireOwn } from './own-runs';
import { takeLease } from './sdk-lease';
import { takeSteps } from './step-batches';
import { answerStream } from './step-stream';

function readSteps(body: string): StepLine[] {
  const lines = body.split('\n', LIMITS.stepsPerRequest + 1);
  if (lines.length > LIMITS.stepsPerRequest)
    throw new Refusal('payload_too_large', `A request may hold at most ${LIMITS.stepsPerRequest} steps.`);
  return lines.map((line, at) => {
    const step = readStep(line);
    if (!step)
      throw new Refusal('bad_request', `Line ${at + 1} is not a run id, a drive token, a step’s name and a body.`);
    return step;
  });
}

/** What is taken even over the rate limit: each run's results and its release, up to its first step of another kind. */
function endingsIn(steps: readonly StepLine[]): StepLine[] {
  const stopped = new Set<string>();
  return steps.filter(({ run, name }) => {
    if (name !== 'release' && !name.endsWith('completion')) stopped.add(run);
    return !stopped.has(run);
  });
}

function printAnswer(answer: object): string {
  if (!isRefusal(answer)) return printJson(answer);
  const { code, message, details } = answer;
  return printJson({ error: { code, message, details } } satisfies ErrorBody);
}

async function answerSteps(services: Kernel, actor: Actor, batch: string): Promise<string> {
  const steps = readSteps(batch);
  const refusal = overLimit(services, actor);
  const taken = refusal ? endingsIn(steps) : steps;
  const answers = await takeSteps(services, actor, taken);
  if (taken.length < steps.length) throw refusal;
  return answers.map(printAnswer).join('\n');
}

const JSONL = { 'content-type': 'application/jsonl', 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };

export function sdkRoutes(services: Kernel): Hono<AppEnv> {
  const { database } = services;
  const takeAlone =
    (name: 'replayed' | 'release') =>
    async (c: Context<AppEnv>): Promise<Response> => {
      const [body, driver] = [await readBody(c), driverOf(c)];
      await drive(services, driver, (run) => DRIVE_STEPS[name](services, run, driver, body));
      return c.body(null, 204);
    };
  return new Hono<AppEnv>()
    .post('/steps', allow('drive'), async (c) => {
      return new Response(await answerSteps(services, c.var.actor, await readBody(c)), { headers: JSONL });
    })
    .post('/step-stream', allow('drive'), (c) => {
      const { actor } = c.var;
      return answerStream(c, JSONL, (batch) => answerSteps(services, actor, batch));
    })
    .get('/runs/:id/log-page', allow('drive'), async (c) => {
      const [driver, { from_seq }] = [driverOf(c), parseQuery(c, logQuery)];
      // An admin's token reads a log unmasked only by opening its run.
      const length = await drive(services, driver, (run) => {
        passGate(services, run, driver);
        return run.length;
      });
      const page = from_seq < length ? await readPage(database, driver.runId, from_seq, length, 'stored') : [];
      return c.body(page.map(([envelope]) => envelope).join('\n'), 200, JSONL);
    })
    .post('/runs/:id/lease', allow('drive'), async (c) => {
      const { answer, opened } = await takeLease(services, driverOf(c), await parseBody(c, leaseBody));
      if (!opened?.length) return c.json(answer);
      async function* lines({ runId, length }: Opened): AsyncGenerator<string> {
        yield JSON.stringify(answer);
        for await (const page of readLog(database, runId, length)) yield `\n${page.join('\n')}`;
      }
      return streamed(lines(opened), JSONL);
    })
    .get('/runs/:id/kept-invoke', allow('drive'), async (c) => {
      // It is not masked, so it is for a program, which could as well open the run. No browser is given it.
      if (c.var.actor.kind !== 'token') return c.json({});
      const read = (runId: string): Promise<KeptInvoke> =>
        services.ledger.transact(runId, (run) => readKeptInvoke(services, requireOwn(run, c.var.actor)));
      return c.json(await openNamed(services, driverOf(c), read), 200, { 'cache-control': 'no-store' });
    })
    .post('/due-runs', allow('drive'), async (c) => {
      const { waitMs, ...wanted } = await parseBody(c, workerBody);
      return c.json(
        await awaitDueRuns(
          services,
          { ...wanted, project: homeOf(c.var.actor) },
          storeTime() + waitMs,
          c.req.raw.signal,
        ),
      );
    })
    .post('/runs/:id/replayed', allow('drive'), takeAlone('replayed'))
    .post('/runs/:id/release', allow('drive'), takeAlone('release'));
}
