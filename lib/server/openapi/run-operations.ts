/** Reading runs, and what people do about them. */
import { z } from 'zod';
import * as batches from '@/lib/api/batches/batches';
import * as cases from '@/lib/api/cases/case-answers';
import * as asks from '@/lib/api/cases/case-requests';
import { forkBody, forked, forkPreview } from '@/lib/api/cases/run-forks';
import * as forks from '@/lib/api/runs/forks';
import { graphQuery } from '@/lib/api/runs/graph';
import * as graph from '@/lib/api/runs/graph-answers';
import * as inspect from '@/lib/api/runs/inspect';
import { lanes, pendingBranches } from '@/lib/api/runs/lanes';
import { runStats } from '@/lib/api/runs/run-stats';
import * as runs from '@/lib/api/runs/runs';
import * as timeline from '@/lib/api/runs/timeline';
import { toolView } from '@/lib/api/tools/tools';
import { CREATED, type Operation, type Operations } from './operation';

const read = (summary: string, answer: Operation['answer'], query?: z.ZodObject): Operation => ({
  summary,
  needs: 'read',
  query,
  answer,
});
const act = (summary: string, body: z.ZodType): Operation => ({
  summary,
  needs: 'resolve',
  body,
  answer: cases.caseView,
});
const RUN = '/api/runs/:id';
const CASE = `${RUN}/cases/:seq`;
const closed = z.object({ seq: z.int() });

export const RUNS: Operations = {
  'GET /api/runs': read('List and search runs', runs.runList, runs.runListQuery),
  'GET /api/run-stats': read('Count the runs that a filter matches', runStats, runs.runFilter),
  'GET /api/run-id': {
    ...read('Find a run by the start of its id, or its thread', z.object({ id: z.guid() }), runs.runIdQuery),
    needs: 'readLogs',
  },
  'GET /api/live': read('Hear when a run changes', 'text/event-stream', runs.liveQuery),
  'GET /api/tools': read('List the tool declarations in force', z.array(toolView)),
  [`GET ${RUN}`]: read('Read a run’s header', runs.runDetail),
  [`GET ${RUN}/attempts`]: read('List its attempts', timeline.attemptPage, timeline.attemptsQuery),
  [`GET ${RUN}/steps`]: read('Read a window of its timeline', timeline.stepWindow, timeline.windowQuery),
  [`GET ${RUN}/steps/:seq`]: read('Read one step, with its payloads', timeline.stepDetail),
  [`GET ${RUN}/events/:seq/download`]: read(
    'Download an event, or one field of it',
    z.unknown(),
    timeline.downloadQuery,
  ),
  [`GET ${RUN}/branches`]: read('List its branches', forks.branchList, forks.branchesQuery),
  [`GET ${RUN}/branches/:seq`]: read('Compare a branch with the path that it left', forks.fork, forks.forkQuery),
  [`GET ${RUN}/compare`]: read('Compare any two paths', forks.fork, forks.compareQuery),
  [`GET ${RUN}/diff`]: read('Compare two steps', forks.stepDiff, forks.diffQuery),
  [`GET ${RUN}/lanes/:seq`]: read('List the runs of a fan-out', lanes),
  [`GET ${RUN}/pending-branches`]: read('List a workflow’s branches that need a person', pendingBranches),
  [`GET ${RUN}/outline`]: read('Read its outline', inspect.outline),
  [`GET ${RUN}/state/:seq`]: read('Read its state at an event', inspect.stateAt),
  [`GET ${RUN}/find`]: read('Find steps in it', inspect.foundSteps, inspect.findQuery),
  [`GET ${RUN}/story`]: read('Read it as a conversation', inspect.story, inspect.storyQuery),
  [`GET ${RUN}/grid`]: read('Read its attempts side by side', inspect.attemptGrid, inspect.gridQuery),
  'GET /api/graphs/:id': read('Read a run’s decision graph around a step', graph.graphView, graphQuery),
  'GET /api/graphs/:id/report': read('Read the whole graph and its ranking', graph.graphReport),
  'GET /api/graphs/:id/edges/:consumer/:source': read('Read the values behind an edge', graph.edgeValues),
  'GET /api/graphs/:id/sources/:seq': read('Trace a write’s inputs', graph.writeSourcesView),
};

export const CASES: Operations = {
  'GET /api/inbox': read('List what needs a person', cases.inbox, asks.inboxQuery),
  'GET /api/operators': { summary: 'List who can own a case', needs: 'resolve', answer: z.array(cases.person) },
  [`GET ${CASE}`]: read('Read a case', cases.caseView),
  [`POST ${CASE}/check`]: { ...act('Check an output without recording it', asks.checkBody), answer: cases.checkResult },
  [`POST ${CASE}/resolve`]: act('Record how the open call ended, or propose it to a second person', asks.resolveBody),
  [`POST ${CASE}/approve`]: act('Approve a proposal', asks.approveBody),
  [`POST ${CASE}/reject`]: act('Reject a proposal', asks.rejectBody),
  [`POST ${CASE}/answer`]: act('Answer a suspension, or extend a budget', asks.answerBody),
  [`POST ${CASE}/notes`]: act('Add a note or a correction', asks.noteBody),
  [`POST ${CASE}/owner`]: act('Take or hand over a case', asks.ownerBody),
  [`POST ${CASE}/reviewed`]: act('Close a case’s reviews', asks.reviewedBody),
  [`GET ${CASE}/fork`]: {
    summary: 'List the writes that a fork would make again',
    needs: 'resolve',
    answer: forkPreview,
  },
  [`POST ${CASE}/fork`]: { ...act('Fork a workflow from a step', forkBody), ...CREATED, answer: forked },
  [`GET ${RUN}/finish`]: { summary: 'Preview finishing a thread', needs: 'finish', answer: cases.finishPreview },
  [`POST ${RUN}/finish`]: { summary: 'Finish a thread', needs: 'finish', body: asks.finishBody, answer: closed },
  [`POST ${RUN}/abandon`]: { ...act('Abandon a run', asks.abandonBody), answer: closed },

  'GET /api/batches': read('List batches', z.array(batches.batch)),
  'POST /api/batches': {
    summary: 'Preview finishing every thread that a filter matches',
    needs: 'finish',
    query: runs.runFilter,
    ...CREATED,
    answer: batches.batch,
  },
  'GET /api/batches/:id': read('Read a batch', batches.batch),
  'GET /api/batches/:id/runs': read('List its runs that had one outcome', batches.batchRunList, batches.batchRunsQuery),
  'POST /api/batches/:id/confirm': {
    summary: 'Start a batch',
    needs: 'finish',
    body: batches.confirmBatchBody,
    answer: batches.batch,
  },
  'POST /api/batches/:id/retry': { summary: 'Try its failures again', needs: 'finish', answer: batches.batch },
};
