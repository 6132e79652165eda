/** What the run list and a run's pages read. */
import { z } from 'zod';
import { type Routes, read } from '@/lib/api/route';
import { wholeNumber } from '@/lib/api/vocabulary';
import { runId } from '@/lib/domain/log/event-schema';
import * as paths from './comparisons';
import * as graph from './graph-answers';
import * as inspect from './inspect';
import { lanes, pendingBranches } from './lanes';
import { runStats } from './run-stats';
import * as runs from './runs';
import * as timeline from './timeline';

const graphQuery = z.object({ seq: wholeNumber.optional(), near: wholeNumber.optional(), run: runId.optional() });

export const LIVE = {
  'GET /api/live': read('Hear when a run changes', 'text/event-stream', runs.liveQuery),
} satisfies Routes;

export const RUNS = {
  'GET /api/runs': read('List and search runs', runs.runList, runs.runListQuery),
  'GET /api/run-stats': read('Count the runs that a filter matches', runStats, runs.runStatsQuery),
  'GET /api/runs/:id': read('Read a run’s header', runs.runDetail),
  'GET /api/runs/:id/attempts': read('List its attempts', timeline.attemptPage, timeline.attemptsQuery),
  'GET /api/runs/:id/steps': read('Read a window of its timeline', timeline.stepWindow, timeline.windowQuery),
  'GET /api/runs/:id/steps/:seq': read('Read one step, with its payloads', timeline.stepDetail),
  'GET /api/runs/:id/events/:seq/download': read(
    'Download an event, or one field of it',
    z.unknown(),
    timeline.downloadQuery,
  ),
  'GET /api/runs/:id/branches': read('List its later paths', paths.pathList, paths.pathsQuery),
  'GET /api/runs/:id/branches/:seq': read(
    'Compare a path with the one that it left',
    paths.pathComparison,
    paths.pairsQuery,
  ),
  'GET /api/runs/:id/compare': read('Compare any two paths', paths.pathComparison, paths.compareQuery),
  'GET /api/runs/:id/diff': read('Compare two steps', paths.stepDiff, paths.diffQuery),
  'GET /api/runs/:id/lanes/:seq': read('List the runs of a fan-out', lanes),
  'GET /api/runs/:id/pending-branches': read('List a workflow’s branches that need a person', pendingBranches),
  'GET /api/runs/:id/outline': read('Read its outline', inspect.outline),
  'GET /api/runs/:id/state/:seq': read('Read its state at an event', inspect.stateAt),
  'GET /api/runs/:id/find': read('Find steps in it', inspect.foundSteps, inspect.findQuery),
  'GET /api/runs/:id/story': read('Read it as a conversation', inspect.story, inspect.storyQuery),
  'GET /api/runs/:id/grid': read('Read its attempts side by side', inspect.attemptGrid, inspect.gridQuery),
  'GET /api/graphs/:id': read('Read a run’s decision graph around a step', graph.graphView, graphQuery),
  'GET /api/graphs/:id/report': read('Read the whole graph and its ranking', graph.graphReport),
  'GET /api/graphs/:id/edges/:consumer/:source': read('Read the values behind an edge', graph.edgeValues),
  'GET /api/graphs/:id/sources/:seq': read('Trace a write’s inputs', graph.writeSourcesView),
} satisfies Routes;
