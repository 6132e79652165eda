/** What the run list and a run's pages read. */
import { RUNS } from '@/lib/api/runs/routes';
import type { Actor } from '@/lib/domain/access/roles';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { type Reader, readerOf } from '@/lib/server/visibility/payloads';
import { attemptPage } from './attempts';
import { comparePaths, compareWithRecorded, listPaths } from './comparisons';
import { findSteps } from './find-steps';
import { edgeValues, graphView, writeSources } from './graph-view';
import { lanesAt, pendingBranches } from './lanes';
import { runOutline, stateAt } from './outline';
import { runReport } from './read-graph';
import { listRuns, runDetail } from './run-list';
import { runStats } from './run-stats';
import { payloadText, stepDetail } from './step-detail';
import { stepDiff } from './step-diff';
import { runStory } from './story';
import { attemptGrid, stepWindow } from './timeline';

export function runRoutes(services: Kernel): App {
  const reader = (actor: Actor): Reader => readerOf(services, actor);
  return serve(RUNS, {
    'GET /api/runs': ({ actor, query }) => listRuns(reader(actor), query),
    'GET /api/run-stats': ({ actor, query }) => runStats(reader(actor), query),
    'GET /api/runs/:id': ({ actor, id }) => runDetail(reader(actor), id),
    'GET /api/runs/:id/attempts': ({ actor, id, query }) => attemptPage(reader(actor), id, query.from),
    'GET /api/runs/:id/steps': ({ actor, id, query }) => stepWindow(reader(actor), id, query.from, query.attempt),
    'GET /api/runs/:id/steps/:seq': ({ actor, place }) => stepDetail(reader(actor), place),
    'GET /api/runs/:id/events/:seq/download': async ({ c, actor, place, query }) =>
      c.body(await payloadText(reader(actor), place, query.field), 200, {
        'content-type': 'application/json',
        'content-disposition': `attachment; filename="${place.runId}-${place.seq}.json"`,
      }),
    'GET /api/runs/:id/branches': ({ actor, id, query }) => listPaths(reader(actor), id, query.after),
    'GET /api/runs/:id/branches/:seq': ({ actor, id, seq, query }) =>
      compareWithRecorded(reader(actor), id, seq, query.from),
    'GET /api/runs/:id/compare': ({ actor, id, query }) => comparePaths(reader(actor), id, query),
    'GET /api/runs/:id/diff': ({ actor, id, query: { left, right, other = id } }) =>
      stepDiff(reader(actor), { runId: id, seq: left }, { runId: other, seq: right }),
    'GET /api/runs/:id/lanes/:seq': ({ actor, place }) => lanesAt(reader(actor), place),
    'GET /api/runs/:id/pending-branches': ({ actor, id }) => pendingBranches(reader(actor), id),
    'GET /api/runs/:id/outline': ({ actor, id }) => runOutline(reader(actor), id),
    'GET /api/runs/:id/state/:seq': ({ actor, id, seq }) => stateAt(reader(actor), id, seq),
    'GET /api/runs/:id/find': ({ actor, id, query }) => findSteps(reader(actor), id, query),
    'GET /api/runs/:id/story': ({ actor, id, query }) => runStory(reader(actor), id, query),
    'GET /api/runs/:id/grid': ({ actor, id, query }) => attemptGrid(reader(actor), id, query.from, query.attempt),
    'GET /api/graphs/:id': ({ actor, id, query }) => graphView(reader(actor), id, query),
    'GET /api/graphs/:id/report': ({ actor, id }) => runReport(reader(actor), id),
    'GET /api/graphs/:id/edges/:consumer/:source': ({ actor, id, consumer, source }) =>
      edgeValues(reader(actor), id, consumer, source),
    'GET /api/graphs/:id/sources/:seq': ({ actor, place }) => writeSources(reader(actor), place),
  });
}
