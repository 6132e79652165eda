/** What people read and do about a run that needs them. Each action answers with the case as it then stands. */

import type { CaseView } from '@/lib/api/cases/case-answers';
import { CASES } from '@/lib/api/cases/routes';
import { narrowed } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { batchOutcome } from '@/lib/domain/batches/batch';
import { listOperators } from '@/lib/server/features/access/operators';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Place } from '@/lib/server/ledger/place';
import { readValue } from '@/lib/server/platform/http/body';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { maskFor, readerOf, showPayload } from '@/lib/server/visibility/payloads';
import { closeAbandonedBranches } from './abandon-branches';
import { addNote, markReviewed, setOwner } from './annotate';
import { answerRun, checkAnswer } from './answer-run';
import { decideBulk, previewBulk } from './bulk';
import { caseEvent } from './case-events';
import { caseView } from './case-view';
import { otherClaimedIds } from './claimed-ids';
import { abandon, finalOutput, finish, requireFinishable } from './close-run';
import type { CaseCommand } from './decision';
import { routeOf } from './decision';
import { forkRun, previewFork } from './fork-run';
import { INBOX_PAGE, readInbox } from './inbox';
import { sameProviderId } from './related-writes';
import { requireSeen } from './require-seen';
import { checkOutput, unmasked } from './resolve';
import { approve, reject, resolveCase } from './resolve-case';
import { retryRun } from './retry-run';

export function caseRoutes(services: Kernel): App {
  const { ledger, database } = services;

  function action<Body>(command: CaseCommand<Body>) {
    return async ({ actor, place, body }: { actor: Actor; place: Place; body: Body }): Promise<CaseView> => {
      await command(services, actor, place, body);
      return caseView(services, actor, place);
    };
  }

  return serve(CASES, {
    'GET /api/inbox': ({ actor, query }) => readInbox(services, actor, { limit: INBOX_PAGE, ...query }),
    'GET /api/decisions': ({ actor, query }) => previewBulk(services, actor, query),
    'POST /api/decisions':
      ({ actor, body }) =>
      (report) =>
        decideBulk(services, actor, body, report),
    'GET /api/operators': ({ actor, query }) => listOperators(database.db, narrowed(actor, query.project)),
    'GET /api/runs/:id/cases/:seq': ({ actor, place }) => caseView(services, actor, place),
    async 'POST /api/runs/:id/cases/:seq/check'({ actor, place, body }) {
      const subject = await caseEvent(services, place);
      const value = readValue('output', body.output);
      const { event } = subject.envelope;
      if (event.kind === 'Suspended' || event.kind === 'BudgetExceeded') checkAnswer(event, value);
      else await checkOutput(services, subject, await unmasked(services, subject, value));
      const reader = readerOf(services, actor);
      return {
        sameProviderId: await sameProviderId(reader, subject, value),
        otherClaimedIds: await otherClaimedIds(reader, subject, value),
      };
    },
    'POST /api/runs/:id/cases/:seq/resolve': action(resolveCase),
    'POST /api/runs/:id/cases/:seq/approve': action(approve),
    'POST /api/runs/:id/cases/:seq/reject': action(reject),
    'POST /api/runs/:id/cases/:seq/answer': action(answerRun),
    'POST /api/runs/:id/cases/:seq/notes': action(addNote),
    'POST /api/runs/:id/cases/:seq/owner': action(setOwner),
    'POST /api/runs/:id/cases/:seq/reviewed': action(markReviewed),
    'POST /api/runs/:id/cases/:seq/retry': action(retryRun),

    'GET /api/runs/:id/cases/:seq/fork': ({ actor, place }) => previewFork(services, actor, place),
    'POST /api/runs/:id/cases/:seq/fork': async ({ actor, place, body }) => ({
      run: await forkRun(services, actor, place, body),
    }),

    'GET /api/runs/:id/finish': ({ actor, id }) =>
      ledger.transact(id, async (run) => {
        requireFinishable(run);
        const mask = await maskFor(readerOf(services, actor), id);
        const unfinished = batchOutcome(run.record, run.now) !== 'ready';
        return { headHash: run.headHash, unfinished, output: showPayload(mask.value(await finalOutput(run))) };
      }),
    'POST /api/runs/:id/finish'({ actor, id, body: { expectedHead, output, reason } }) {
      const value = output === undefined ? undefined : readValue('output', output);
      return ledger.transact(id, async (run) => {
        await requireSeen(services, run, { actor, expectedHead });
        await finish(run, { actor, route: routeOf(actor), reason }, value);
        return { seq: run.length - 1 };
      });
    },
    async 'POST /api/runs/:id/abandon'({ actor, id, body: { expectedHead, seen, reason, takeOver } }) {
      const seq = await ledger.transact(id, async (run) => {
        await requireSeen(services, run, { actor, expectedHead, seen });
        await abandon(run, { actor, route: routeOf(actor), reason }, takeOver);
        return run.length - 1;
      });
      await closeAbandonedBranches(services);
      return { seq };
    },
  });
}
