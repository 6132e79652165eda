/** What the run list and a run's pages read. */
import { type Context, Hono } from 'hono';
import { branchesQuery, compareQuery, diffQuery, forkQuery } from '@/lib/api/runs/forks';
import { findQuery, gridQuery, storyQuery } from '@/lib/api/runs/inspect';
import { runFilter, runListQuery } from '@/lib/api/runs/runs';
import { attemptsQuery, downloadQuery, windowQuery } from '@/lib/api/runs/timeline';
import { runParams } from '@/lib/api/vocabulary';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { allow } from '@/lib/server/platform/http/allow';
import { parseParams, parseQuery, placeOf } from '@/lib/server/platform/http/body';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { readerOf } from '@/lib/server/visibility/payloads';
import { attemptPage } from './attempts';
import { findSteps } from './find-steps';
import { compareBranch, comparePaths, listBranches } from './forks';
import { lanesAt, pendingBranches } from './lanes';
import { runOutline, stateAt } from './outline';
import { listRuns, runDetail } from './run-list';
import { runStats } from './run-stats';
import { payloadText, stepDetail } from './step-detail';
import { stepDiff } from './step-diff';
import { runStory } from './story';
import { attemptGrid, stepWindow } from './timeline';

const idOf = (c: Context<AppEnv>): string => parseParams(c, runParams).id;

export function runRoutes(services: Kernel): Hono<AppEnv> {
  const read = allow('read');

  return new Hono<AppEnv>()
    .get('/runs', read, async (c) => c.json(await listRuns(readerOf(services, c), parseQuery(c, runListQuery))))
    .get('/runs/:id', read, async (c) => c.json(await runDetail(readerOf(services, c), idOf(c))))
    .get('/runs/:id/attempts', read, async (c) =>
      c.json(await attemptPage(readerOf(services, c), idOf(c), parseQuery(c, attemptsQuery).from)),
    )
    .get('/runs/:id/steps', read, async (c) => {
      const { from, attempt } = parseQuery(c, windowQuery);
      return c.json(await stepWindow(readerOf(services, c), idOf(c), from, attempt));
    })
    .get('/runs/:id/steps/:seq', read, async (c) => c.json(await stepDetail(readerOf(services, c), placeOf(c))))
    .get('/runs/:id/events/:seq/download', read, async (c) => {
      const place = placeOf(c);
      return c.body(await payloadText(readerOf(services, c), place, parseQuery(c, downloadQuery).field), 200, {
        'content-type': 'application/json',
        'content-disposition': `attachment; filename="${place.runId}-${place.seq}.json"`,
      });
    })
    .get('/runs/:id/branches', read, async (c) =>
      c.json(await listBranches(readerOf(services, c), idOf(c), parseQuery(c, branchesQuery).after)),
    )
    .get('/runs/:id/branches/:seq', read, async (c) => {
      const { runId, seq } = placeOf(c);
      return c.json(await compareBranch(readerOf(services, c), runId, seq, parseQuery(c, forkQuery).from));
    })
    .get('/runs/:id/compare', read, async (c) =>
      c.json(await comparePaths(readerOf(services, c), idOf(c), parseQuery(c, compareQuery))),
    )
    .get('/runs/:id/diff', read, async (c) => {
      const runId = idOf(c);
      const { left, right, other = runId } = parseQuery(c, diffQuery);
      return c.json(await stepDiff(readerOf(services, c), { runId, seq: left }, { runId: other, seq: right }));
    })
    .get('/runs/:id/lanes/:seq', read, async (c) => c.json(await lanesAt(readerOf(services, c), placeOf(c))))
    .get('/runs/:id/pending-branches', read, async (c) => c.json(await pendingBranches(readerOf(services, c), idOf(c))))
    .get('/runs/:id/outline', read, async (c) => c.json(await runOutline(readerOf(services, c), idOf(c))))
    .get('/runs/:id/state/:seq', read, async (c) =>
      c.json(await stateAt(readerOf(services, c), idOf(c), placeOf(c).seq)),
    )
    .get('/runs/:id/find', read, async (c) =>
      c.json(await findSteps(readerOf(services, c), idOf(c), parseQuery(c, findQuery))),
    )
    .get('/runs/:id/story', read, async (c) =>
      c.json(await runStory(readerOf(services, c), idOf(c), parseQuery(c, storyQuery))),
    )
    .get('/runs/:id/grid', read, async (c) => {
      const { from, attempt } = parseQuery(c, gridQuery);
      return c.json(await attemptGrid(readerOf(services, c), idOf(c), from, attempt));
    })
    .get('/run-stats', read, async (c) => c.json(await runStats(services.database, parseQuery(c, runFilter))));
}
