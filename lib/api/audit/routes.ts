import { z } from 'zod';
import { envelope } from '@/lib/api/driving/v1-answers';
import { admin, auditor, CREATED, manager, operator, type Routes, signedIn, verifier } from '@/lib/api/route';
import * as says from './audit-answers';
import * as asks from './audit-requests';

export const EXPORTS = {
  'GET /api/audit/register.csv': auditor('Export the register', { query: asks.registerQuery, answer: 'text/csv' }),
  'GET /api/audit/writes.csv': auditor('Export every write', { query: asks.writesQuery, answer: 'text/csv' }),
  'GET /api/audit/actions.csv': auditor('Export the action log', { query: asks.actionsQuery, answer: 'text/csv' }),
  'GET /api/audit/public-key.pem': auditor('Download the public key', { answer: 'application/x-pem-file' }),
  'GET /api/audit/bundle': auditor('Export a signed bundle', {
    query: asks.bundleQuery,
    answer: 'application/x-ndjson',
  }),
  'GET /api/runs/:id/history.json': auditor('Export a run’s envelopes', {
    query: asks.revealQuery,
    answer: z.array(envelope),
  }),
  'GET /api/runs/:id/report': auditor('Export a run for printing', { answer: 'text/html' }),
} satisfies Routes;

export const AUDIT = {
  'GET /api/audit/register': auditor('List the writes that people settled', {
    query: asks.registerQuery,
    answer: says.register,
  }),
  'POST /api/audit/populations': auditor('Freeze a period of the register', {
    body: asks.periodBody,
    ...CREATED,
    answer: says.population.pick({ id: true }),
  }),
  'GET /api/audit/writes': auditor('List every write', { query: asks.writesQuery, answer: says.writeList }),
  'GET /api/audit/actions': auditor('Search the action log', { query: asks.actionsQuery, answer: says.actionList }),
  'GET /api/audit/integrity': verifier('Read the last verification and the checkpoints', { answer: says.integrity }),
  'POST /api/audit/verify': verifier('Verify the store', { result: says.verification }),
  'POST /api/audit/checkpoints': verifier('Sign a checkpoint', { ...CREATED, answer: says.checkpointView }),
  'GET /api/runs/:id/standing': signedIn('Read whether a run is broken, erased or masked', { answer: says.standing }),
  'POST /api/runs/:id/reveal': operator('Reveal a run’s masked values', {
    body: asks.reasonBody,
    answer: says.standing,
  }),
} satisfies Routes;

export const IMPORT = {
  'POST /api/import': manager('Import a file, followed in the body by any write-ahead log and anchor', {
    query: asks.importQuery,
    body: 'application/octet-stream',
    result: says.importReport,
  }),
} satisfies Routes;

export const BACKUP = {
  'POST /api/backup': admin('Take a backup', { answer: 'application/gzip' }),
} satisfies Routes;
