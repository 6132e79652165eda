/** What agents call: `/v1`, and the routes of Drydock's own SDK. Their handlers read a body only after the lease. */
import { z } from 'zod';
import type { Routes } from '@/lib/api/route';
import * as sdk from './sdk';
import * as asks from './v1';
import * as says from './v1-answers';

const driving = { needs: 'drive', lease: 'required' } as const;
const reading = { needs: 'readLogs' } as const;

export const PROTOCOL: Routes = {
  'POST /v1/client-runs': {
    summary: 'Take a run’s lease, starting the run if it is new',
    needs: 'drive',
    lease: 'optional',
    body: asks.openRequest,
    statuses: [200, 201],
    answer: says.openedRun,
  },
  'GET /v1/client-runs/:id/log': { summary: 'Read a run’s log', ...reading, query: asks.logQuery, answer: says.runLog },
  'POST /v1/client-runs/:id/events': {
    summary: 'Append envelopes of events that are not calls',
    ...driving,
    body: asks.appendRequest,
    answer: says.appended,
  },
  'POST /v1/client-runs/:id/client-model-intent': {
    summary: 'Record a model call before making it',
    ...driving,
    body: asks.modelIntentRequest,
    answer: says.modelIntent,
  },
  'POST /v1/client-runs/:id/client-model-completion': {
    summary: 'Record a model call’s result',
    ...driving,
    body: asks.modelCompletionRequest,
    answer: says.completed,
  },
  'POST /v1/client-runs/:id/client-tool-intent': {
    summary: 'Record a tool call before making it',
    ...driving,
    body: asks.toolIntentRequest,
    answer: says.toolIntent,
  },
  'POST /v1/client-runs/:id/client-tool-completion': {
    summary: 'Record a tool call’s result',
    ...driving,
    body: asks.toolCompletionRequest,
    answer: says.completed,
  },
  'POST /v1/client-runs/:id/resolve': {
    summary: 'Resolve the open write, keeping the lease',
    ...driving,
    needs: 'resolve',
    body: asks.resolveRequest,
    answer: says.resolved,
  },
  'POST /v1/client-runs/:id/heartbeat': { summary: 'Keep the lease', ...driving, answer: says.heartbeat },
  'POST /v1/client-runs/:id/release': { summary: 'Give up the lease', ...driving, answer: says.released },
  'POST /v1/client-runs/:id/model-step': {
    summary: 'Always refused: Drydock makes no model calls',
    needs: 'drive',
    statuses: [],
  },
  'POST /v1/client-runs/:id/tool-step': {
    summary: 'Always refused: Drydock makes no tool calls',
    needs: 'drive',
    statuses: [],
  },

  'GET /v1/capabilities': { summary: 'Read the server’s version', ...reading, answer: says.capabilities },
  'GET /v1/client-tools': { summary: 'List the declared tools', ...reading, answer: says.clientTools },
  'GET /v1/runs': {
    summary: 'List every run, or with any parameter, a page by newest activity',
    ...reading,
    query: asks.listQuery,
    answer: says.runEntries,
  },
  'GET /v1/runs/:id': { summary: 'Read a run', ...reading, answer: says.runView },
  'GET /v1/runs/:id/replay': {
    summary: 'Read the state that a run’s events add up to',
    ...reading,
    answer: says.replayed,
  },
  'GET /v1/runs/:id/events': {
    summary: 'Stream the events so far, after any Last-Event-ID',
    ...reading,
    query: asks.logQuery,
    answer: 'text/event-stream',
  },
  'GET /v1/runs/:id/forks': { summary: 'List an imported graph run’s forks', ...reading, answer: says.graphForks },
  'POST /v1/runs/:id/resolve': {
    summary: 'Resolve the open write, taking any lease away',
    needs: 'resolve',
    body: asks.resolveRequest,
    answer: says.resolved,
  },
  'POST /v1/runs/:id/abandon': {
    summary: 'End a run',
    needs: 'resolve',
    body: asks.abandonRequest,
    optionalBody: true,
    answer: says.abandoned,
  },
  'POST /v1/runs/:id/resume': {
    summary: 'Refused unless an imported run has already ended',
    needs: 'resolve',
    body: asks.resumeRequest,
    optionalBody: true,
    answer: says.resumed,
  },
  'POST /v1/runs/:id/fork': {
    summary: 'Always refused: Drydock holds no graphs to run',
    needs: 'resolve',
    body: asks.forkRequest,
    statuses: [],
  },

  'POST /api/runs/:id/lease': {
    summary: 'Take a lease. Any log follows the answer, an envelope on each line',
    needs: 'drive',
    body: sdk.leaseBody,
    answer: [sdk.leaseAnswer, 'application/jsonl'],
  },
  'POST /api/runs/:id/replayed': {
    summary: 'Say how far this attempt has replayed',
    ...driving,
    body: sdk.replayedBody,
  },
  'POST /api/runs/:id/release': {
    summary: 'Give up the lease, saying how the turn ended',
    ...driving,
    body: sdk.releaseBody,
  },
  'POST /api/due-runs': {
    summary: 'Wait for runs that a worker could continue',
    needs: 'drive',
    body: sdk.workerBody,
    answer: z.array(sdk.dueRun),
  },
};
