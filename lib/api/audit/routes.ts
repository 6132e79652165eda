import { z } from 'zod';
import { envelope } from '@/lib/api/driving/v1-answers';
import { CREATED, type Routes } from '@/lib/api/route';
import * as says from './audit-answers';
import * as asks from './audit-requests';

export const EXPORTS = {
  'GET /api/audit/register.csv': {
    summary: 'Export the register',
    needs: 'audit',
    query: asks.registerQuery,
    answer: 'text/csv',
  },
  'GET /api/audit/actions.csv': {
    summary: 'Export the action log',
    needs: 'audit',
    query: asks.actionsQuery,
    answer: 'text/csv',
  },
  'GET /api/audit/public-key.pem': {
    summary: 'Download the public key',
    needs: 'audit',
    answer: 'application/x-pem-file',
  },
  'GET /api/audit/bundle': {
    summary: 'Export a signed bundle',
    needs: 'audit',
    query: asks.bundleQuery,
    answer: 'application/x-ndjson',
  },
  'GET /api/runs/:id/history.json': {
    summary: 'Export a run’s envelopes',
    needs: 'audit',
    query: asks.revealQuery,
    answer: z.array(envelope),
  },
  'GET /api/runs/:id/report': { summary: 'Export a run for printing', needs: 'audit', answer: 'text/html' },
} satisfies Routes;

export const AUDIT = {
  'GET /api/audit/register': {
    summary: 'List the writes that people settled',
    needs: 'audit',
    query: asks.registerQuery,
    answer: says.register,
  },
  'POST /api/audit/populations': {
    summary: 'Freeze a period of the register',
    needs: 'audit',
    body: asks.periodBody,
    ...CREATED,
    answer: says.population.pick({ id: true }),
  },
  'GET /api/audit/actions': {
    summary: 'Search the action log',
    needs: 'audit',
    query: asks.actionsQuery,
    answer: says.actionList,
  },
  'GET /api/audit/integrity': {
    summary: 'Read the last verification and the checkpoints',
    needs: 'audit',
    answer: says.integrity,
  },
  'POST /api/audit/verify': { summary: 'Verify the store', needs: 'audit', result: says.verification },
  'POST /api/audit/checkpoints': {
    summary: 'Sign a checkpoint',
    needs: 'audit',
    ...CREATED,
    answer: says.checkpointView,
  },
  'GET /api/runs/:id/standing': {
    summary: 'Read whether a run is broken, erased or masked',
    needs: 'read',
    answer: says.standing,
  },
  'POST /api/runs/:id/reveal': {
    summary: 'Reveal a run’s masked values',
    needs: 'resolve',
    body: asks.reasonBody,
    answer: says.standing,
  },
} satisfies Routes;

export const ERASURE = {
  'POST /api/runs/:id/erase': {
    summary: 'Erase the payloads of a closed run, and of every run in the same workflow',
    needs: 'administer',
    body: asks.reasonBody,
  },
  'GET /api/erasure': {
    summary: 'Count the runs that closed so many days ago',
    needs: 'administer',
    query: asks.erasureQuery,
    answer: z.object({ before: z.number(), count: z.int() }),
  },
  'POST /api/erasure': {
    summary: 'Erase every run that closed before a time',
    needs: 'administer',
    body: asks.erasureBody,
    result: says.erasureReport,
  },
} satisfies Routes;

export const IMPORT = {
  'POST /api/import': {
    summary: 'Import a file, followed in the body by any write-ahead log and anchor',
    needs: 'administer',
    query: asks.importQuery,
    body: 'application/octet-stream',
    result: says.importReport,
  },
} satisfies Routes;

export const BACKUP = {
  'POST /api/backup': { summary: 'Take a backup', needs: 'administer', answer: 'application/gzip' },
} satisfies Routes;
