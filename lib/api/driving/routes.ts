/** What agents call: `/v1`, and the routes of Drydock's own SDK. Their handlers read a body only after the lease. */
import { z } from 'zod';
import { agent, logReader, operator, type Routes } from '@/lib/api/route';
import * as sdk from './sdk';
import * as asks from './v1';
import * as says from './v1-answers';

const lease = 'required';

export const PROTOCOL: Routes = {
  'POST /v1/client-runs': agent('Take a run’s lease, starting the run if it is new', {
    lease: 'optional',
    body: asks.openRequest,
    statuses: [200, 201],
    answer: says.openedRun,
  }),
  'GET /v1/client-runs/:id/log': logReader('Read a run’s log', { query: asks.logQuery, answer: says.runLog }),
  'POST /v1/client-runs/:id/events': agent('Append envelopes of events that are not calls', {
    lease,
    body: asks.appendRequest,
    answer: says.appended,
  }),
  'POST /v1/client-runs/:id/client-model-intent': agent('Record a model call before making it', {
    lease,
    body: asks.modelIntentRequest,
    answer: says.modelIntent,
  }),
  'POST /v1/client-runs/:id/client-model-completion': agent('Record a model call’s result', {
    lease,
    body: asks.modelCompletionRequest,
    answer: says.completed,
  }),
  'POST /v1/client-runs/:id/client-tool-intent': agent('Record a tool call before making it', {
    lease,
    body: asks.toolIntentRequest,
    answer: says.toolIntent,
  }),
  'POST /v1/client-runs/:id/client-tool-completion': agent('Record a tool call’s result', {
    lease,
    body: asks.toolCompletionRequest,
    answer: says.completed,
  }),
  'POST /v1/client-runs/:id/resolve': operator('Resolve the open write, keeping the lease', {
    lease,
    body: asks.resolveRequest,
    answer: says.resolved,
  }),
  'POST /v1/client-runs/:id/heartbeat': agent('Keep the lease', { lease, answer: says.heartbeat }),
  'POST /v1/client-runs/:id/release': agent('Give up the lease', { lease, answer: says.released }),
  'POST /v1/client-runs/:id/model-step': agent('Always refused: Drydock makes no model calls', { statuses: [] }),
  'POST /v1/client-runs/:id/tool-step': agent('Always refused: Drydock makes no tool calls', { statuses: [] }),

  'GET /v1/capabilities': logReader('Read the server’s version', { answer: says.capabilities }),
  'GET /v1/client-tools': logReader('List the declared tools', { answer: says.clientTools }),
  'GET /v1/runs': logReader('List every run, or with any parameter, a page by newest activity', {
    query: asks.listQuery,
    answer: says.runEntries,
  }),
  'GET /v1/runs/:id': logReader('Read a run', { answer: says.runView }),
  'GET /v1/runs/:id/replay': logReader('Read the state that a run’s events add up to', { answer: says.replayed }),
  'GET /v1/runs/:id/events': logReader('Stream the events so far, after any Last-Event-ID', {
    query: asks.logQuery,
    answer: 'text/event-stream',
  }),
  'GET /v1/runs/:id/forks': logReader('List an imported graph run’s forks', { answer: says.graphForks }),
  'POST /v1/runs/:id/resolve': operator('Resolve the open write, taking any lease away', {
    body: asks.resolveRequest,
    answer: says.resolved,
  }),
  'POST /v1/runs/:id/abandon': operator('End a run', {
    body: asks.abandonRequest,
    optionalBody: true,
    answer: says.abandoned,
  }),
  'POST /v1/runs/:id/resume': operator('Refused unless an imported run has already ended', {
    body: asks.resumeRequest,
    optionalBody: true,
    answer: says.resumed,
  }),
  'POST /v1/runs/:id/fork': operator('Always refused: Drydock holds no graphs to run', {
    body: asks.forkRequest,
    statuses: [],
  }),

  'POST /api/runs/:id/lease': agent('Take a lease. Any log follows the answer, an envelope on each line', {
    body: sdk.leaseBody,
    answer: [sdk.leaseAnswer, 'application/jsonl'],
  }),
  'POST /api/runs/:id/replayed': agent('Say how far this attempt has replayed', { lease, body: sdk.replayedBody }),
  'POST /api/runs/:id/release': agent('Give up the lease, saying how the turn ended', { lease, body: sdk.releaseBody }),
  'POST /api/steps': agent('Make several requests, each a line of `RUN TOKEN NAME BODY`. Each gets a line of JSON', {
    body: 'text/plain',
    answer: 'application/jsonl',
  }),
  'POST /api/step-stream': agent(
    'Send batches of such lines on one open request. A blank line ends each, and its answer',
    {
      body: 'text/plain',
      answer: 'application/jsonl',
    },
  ),
  'GET /api/runs/:id/log-page': agent('Read the next page of a log to replay, an envelope on each line', {
    lease,
    query: asks.logQuery,
    answer: 'application/jsonl',
  }),
  'GET /api/runs/:id/kept-invoke': agent('Read what a thread’s unanswered invoke was given', {
    answer: sdk.keptInvoke,
  }),
  'POST /api/due-runs': agent('Wait for runs that a worker could continue', {
    body: sdk.workerBody,
    answer: z.array(sdk.dueRun),
  }),
};
