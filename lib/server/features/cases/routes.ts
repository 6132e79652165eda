/** What people read and do about a run that needs them. Each action answers with the case as it then stands. */
import { Hono } from 'hono';
import type { z } from 'zod';
import type { CheckResult, FinishPreview } from '@/lib/api/cases/case-answers';
import {
  abandonBody,
  answerBody,
  approveBody,
  checkBody,
  finishBody,
  inboxQuery,
  noteBody,
  ownerBody,
  rejectBody,
  resolveBody,
  reviewedBody,
} from '@/lib/api/cases/case-requests';
import { type Forked, forkBody } from '@/lib/api/cases/run-forks';
import { runParams } from '@/lib/api/vocabulary';
import type { Actor } from '@/lib/domain/access/roles';
import { listOperators } from '@/lib/server/features/access/operators';
import type { DrivingNeeds } from '@/lib/server/features/driving/needs';
import type { Place } from '@/lib/server/ledger/place';
import { allow } from '@/lib/server/platform/http/allow';
import { parseBody, parseParams, parseQuery, placeOf, readValue } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { maskFor, readerOf, showPayload } from '@/lib/server/visibility/payloads';
import { closeAbandonedBranches } from './abandon-branches';
import { addNote, markReviewed, setOwner } from './annotate';
import { answerRun, checkAnswer } from './answer-run';
import { caseEvent, caseView, sameProviderId } from './case-view';
import { abandon, finalOutput, finish, requireFinishable } from './close-run';
import { requireHead, routeOf } from './decision';
import { forkRun, previewFork } from './fork-run';
import { INBOX_PAGE, readInbox } from './inbox';
import { checkOutput, unmasked } from './resolve';
import { approve, reject, resolveCase } from './resolve-case';

type CaseCommand<Body> = (services: DrivingNeeds, actor: Actor, place: Place, body: Body) => Promise<unknown>;

export function caseRoutes(services: DrivingNeeds): Hono<AppEnv> {
  const { ledger, database } = services;
  const routes = new Hono<AppEnv>();
  const CASE = '/runs/:id/cases/:seq';

  function action<Schema extends z.ZodType>(
    verb: string,
    schema: Schema,
    command: CaseCommand<z.output<Schema>>,
  ): void {
    routes.post(`${CASE}/${verb}`, allow('resolve'), async (c) => {
      const place = placeOf(c);
      await command(services, c.var.actor, place, await parseBody(c, schema));
      return c.json(await caseView(services, c.var.actor, place));
    });
  }

  routes.get('/inbox', allow('read'), async (c) =>
    c.json(await readInbox(services, c.var.actor, { limit: INBOX_PAGE, ...parseQuery(c, inboxQuery) })),
  );
  routes.get('/operators', allow('resolve'), async (c) => c.json(await listOperators(database.db)));
  routes.get(CASE, allow('read'), async (c) => c.json(await caseView(services, c.var.actor, placeOf(c))));

  routes.post(`${CASE}/check`, allow('resolve'), async (c) => {
    const subject = await caseEvent(services, placeOf(c));
    const value = readValue('output', (await parseBody(c, checkBody)).output);
    const { event } = subject.envelope;
    if (event.kind === 'Suspended' || event.kind === 'BudgetExceeded') checkAnswer(event, value);
    else await checkOutput(services, subject, await unmasked(services, subject, value));
    return c.json({
      sameProviderId: await sameProviderId(services, c.var.actor, subject, value),
    } satisfies CheckResult);
  });

  action('resolve', resolveBody, resolveCase);
  action('approve', approveBody, approve);
  action('reject', rejectBody, reject);
  action('answer', answerBody, answerRun);
  action('notes', noteBody, addNote);
  action('owner', ownerBody, setOwner);
  action('reviewed', reviewedBody, markReviewed);

  routes.get(`${CASE}/fork`, allow('resolve'), async (c) =>
    c.json(await previewFork(services, c.var.actor, placeOf(c))),
  );
  routes.post(`${CASE}/fork`, allow('resolve'), async (c) =>
    c.json(
      { run: await forkRun(services, c.var.actor, placeOf(c), await parseBody(c, forkBody)) } satisfies Forked,
      201,
    ),
  );

  routes.get('/runs/:id/finish', allow('finish'), async (c) => {
    const preview = await ledger.transact(parseParams(c, runParams).id, async (run): Promise<FinishPreview> => {
      requireFinishable(run);
      return {
        headHash: run.headHash,
        output: showPayload((await maskFor(readerOf(services, c), run.id)).value(await finalOutput(run))),
      };
    });
    return c.json(preview);
  });

  routes.post('/runs/:id/finish', allow('finish'), async (c) => {
    const { actor } = c.var;
    const { expectedHead, output, reason } = await parseBody(c, finishBody);
    const value = output === undefined ? undefined : readValue('output', output);
    const seq = await ledger.transact(parseParams(c, runParams).id, async (run) => {
      requireHead(run, expectedHead);
      await finish(run, { actor, route: routeOf(actor), reason }, value);
      return run.length - 1;
    });
    return c.json({ seq });
  });

  routes.post('/runs/:id/abandon', allow('resolve'), async (c) => {
    const { actor } = c.var;
    const { expectedHead, reason, takeOver } = await parseBody(c, abandonBody);
    const seq = await ledger.transact(parseParams(c, runParams).id, async (run) => {
      requireHead(run, expectedHead);
      await abandon(run, { actor, route: routeOf(actor), reason }, takeOver);
      return run.length - 1;
    });
    await closeAbandonedBranches(services);
    return c.json({ seq });
  });

  return routes;
}
