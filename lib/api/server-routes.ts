/** Routes about the server itself, and small reads for settings and the command line. */
import { z } from 'zod';
import { type Routes, read } from '@/lib/api/route';
import * as runs from '@/lib/api/runs/runs';
import { toolView } from '@/lib/api/tools/tools';

export const LOOKUPS = {
  'GET /api/run-id': {
    summary: 'Find a run by the start of its id, or its thread',
    needs: 'readLogs',
    query: runs.runIdQuery,
    answer: z.object({ id: z.guid() }),
  },
  'GET /api/tools': read('List the tool declarations in force', z.array(toolView)),
} satisfies Routes;

export const PROBES = {
  'GET /metrics': { summary: 'Scrape Prometheus metrics', needs: 'monitor', answer: 'text/plain' },
  'GET /healthz': {
    summary: 'Check that the database answers',
    needs: 'nothing',
    answer: z.object({ status: z.literal('ok') }),
  },
} satisfies Routes;

export const DOCUMENT = {
  'GET /api/openapi.json': {
    summary: 'Read this document',
    needs: 'readLogs',
    answer: z.looseObject({ openapi: z.string() }),
  },
} satisfies Routes;
