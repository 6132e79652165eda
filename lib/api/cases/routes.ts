/** What people read and do about a run that needs them. */
import { z } from 'zod';
import { CREATED, finisher, operator, type Routes, read } from '@/lib/api/route';
import { bulkBody, bulkPreview, bulkQuery, bulkReport } from './bulk';
import * as cases from './case-answers';
import * as asks from './case-requests';
import { forkBody, forked, forkPreview } from './run-forks';

/** An action answers with the case as it then stands. */
const act = <Body extends z.ZodType>(summary: string, body: Body) =>
  operator(summary, { body, answer: cases.caseView });
const closed = z.object({ seq: z.int() });

export const CASES = {
  'GET /api/inbox': read('List what needs a person', cases.inbox, asks.inboxQuery),
  'GET /api/decisions': operator('Preview one kind of decision about many writes', {
    query: bulkQuery,
    answer: bulkPreview,
  }),
  'POST /api/decisions': operator('Make the decisions that a preview gave', { body: bulkBody, result: bulkReport }),
  'GET /api/operators': operator('List who can own a case', {
    query: asks.inboxQuery.pick({ project: true }),
    answer: z.array(cases.person),
  }),
  'GET /api/runs/:id/cases/:seq': read('Read a case', cases.caseView),
  'POST /api/runs/:id/cases/:seq/check': operator('Check an output without recording it', {
    body: asks.checkBody,
    answer: cases.checkResult,
  }),
  'POST /api/runs/:id/cases/:seq/resolve': act(
    'Record how the open call ended, or propose it to a second person',
    asks.resolveBody,
  ),
  'POST /api/runs/:id/cases/:seq/approve': act('Approve a proposal', asks.approveBody),
  'POST /api/runs/:id/cases/:seq/reject': act('Reject a proposal', asks.rejectBody),
  'POST /api/runs/:id/cases/:seq/answer': act('Answer a suspension, or extend a budget', asks.answerBody),
  'POST /api/runs/:id/cases/:seq/notes': act('Add a note or a correction', asks.noteBody),
  'POST /api/runs/:id/cases/:seq/owner': act('Take or hand over a case', asks.ownerBody),
  'POST /api/runs/:id/cases/:seq/reviewed': act('Close a case’s reviews', asks.reviewedBody),
  'POST /api/runs/:id/cases/:seq/retry': act('Give a run that was set aside back to the workers', z.object({})),
  'GET /api/runs/:id/cases/:seq/fork': operator('List the writes that a fork would make again', {
    answer: forkPreview,
  }),
  'POST /api/runs/:id/cases/:seq/fork': operator('Fork a workflow from a step', {
    body: forkBody,
    ...CREATED,
    answer: forked,
  }),
  'GET /api/runs/:id/finish': finisher('Preview finishing a thread', { answer: cases.finishPreview }),
  'POST /api/runs/:id/finish': finisher('Finish a thread', { body: asks.finishBody, answer: closed }),
  'POST /api/runs/:id/abandon': operator('Abandon a run', { body: asks.abandonBody, answer: closed }),
} satisfies Routes;
