/** What people read and do about a run that needs them. */
import { z } from 'zod';
import { CREATED, type Routes, read } from '@/lib/api/route';
import * as cases from './case-answers';
import * as asks from './case-requests';
import { forkBody, forked, forkPreview } from './run-forks';

/** An action answers with the case as it then stands. */
const act = <Body extends z.ZodType>(summary: string, body: Body) =>
  ({ summary, needs: 'resolve', body, answer: cases.caseView }) as const;
const closed = z.object({ seq: z.int() });

export const CASES = {
  'GET /api/inbox': read('List what needs a person', cases.inbox, asks.inboxQuery),
  'GET /api/operators': { summary: 'List who can own a case', needs: 'resolve', answer: z.array(cases.person) },
  'GET /api/runs/:id/cases/:seq': read('Read a case', cases.caseView),
  'POST /api/runs/:id/cases/:seq/check': {
    summary: 'Check an output without recording it',
    needs: 'resolve',
    body: asks.checkBody,
    answer: cases.checkResult,
  },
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
  'GET /api/runs/:id/cases/:seq/fork': {
    summary: 'List the writes that a fork would make again',
    needs: 'resolve',
    answer: forkPreview,
  },
  'POST /api/runs/:id/cases/:seq/fork': {
    summary: 'Fork a workflow from a step',
    needs: 'resolve',
    body: forkBody,
    ...CREATED,
    answer: forked,
  },
  'GET /api/runs/:id/finish': { summary: 'Preview finishing a thread', needs: 'finish', answer: cases.finishPreview },
  'POST /api/runs/:id/finish': { summary: 'Finish a thread', needs: 'finish', body: asks.finishBody, answer: closed },
  'POST /api/runs/:id/abandon': { summary: 'Abandon a run', needs: 'resolve', body: asks.abandonBody, answer: closed },
} satisfies Routes;
