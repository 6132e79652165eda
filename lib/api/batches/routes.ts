/** Finishing all the threads that a filter matches. No batch resolves or abandons anything. */
import { z } from 'zod';
import { CREATED, finisher, type Routes, read } from '@/lib/api/route';
import * as runs from '@/lib/api/runs/runs';
import * as batches from './batches';

export const BATCHES = {
  'GET /api/batches': read('List batches', z.array(batches.batch)),
  'POST /api/batches': finisher('Preview finishing every thread that a filter matches', {
    // Strict, because a misspelt or blank filter would otherwise select every run.
    query: runs.runFilter.extend({ q: runs.words.trim().min(1, 'is blank').optional() }).strict(),
    ...CREATED,
    answer: batches.batch,
  }),
  'GET /api/batches/:id': read('Read a batch', batches.batch),
  'GET /api/batches/:id/runs': read('List its runs that had one outcome', batches.batchRunList, batches.batchRunsQuery),
  'POST /api/batches/:id/confirm': finisher('Start a batch', { body: batches.confirmBatchBody, answer: batches.batch }),
  'POST /api/batches/:id/retry': finisher('Try its failures again', { answer: batches.batch }),
} satisfies Routes;
