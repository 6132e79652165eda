/** Routes about the server itself, and a small read for the command line. */
import { z } from 'zod';
import { anyone, logReader, monitor, type Routes } from '@/lib/api/route';
import * as runs from '@/lib/api/runs/runs';

export const RUN_IDS = {
  'GET /api/run-id': logReader('Find a run by the start of its id, or its thread', {
    query: runs.runIdQuery,
    answer: z.object({ id: z.guid() }),
  }),
} satisfies Routes;

export const PROBES = {
  'GET /metrics': monitor('Scrape Prometheus metrics', { answer: 'text/plain' }),
  'GET /healthz': anyone('Check that the database answers', { answer: z.object({ status: z.literal('ok') }) }),
} satisfies Routes;

export const DOCUMENT = {
  'GET /api/openapi.json': logReader('Read this document', { answer: z.looseObject({ openapi: z.string() }) }),
} satisfies Routes;
