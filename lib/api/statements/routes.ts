import { z } from 'zod';
import { auditor, operator, type Routes, read } from '@/lib/api/route';
import { projectName } from '@/lib/api/vocabulary';
import * as shapes from './statements';

export const STATEMENTS = {
  'POST /api/statements': operator('Compare a provider’s statement, in CSV or XLSX, with a tool’s writes', {
    query: shapes.reconcileQuery,
    body: 'application/octet-stream',
    result: shapes.reconciled,
  }),
  'GET /api/statements': auditor('List the statements that were reconciled', {
    query: shapes.statementsQuery,
    answer: shapes.statementList,
  }),
  'GET /api/statements/:id': auditor('Read a statement’s totals', { answer: shapes.statementView }),
  'GET /api/statements/:id/exceptions': auditor('List a statement’s exceptions', {
    query: shapes.exceptionsQuery,
    answer: shapes.exceptionList,
  }),
  'GET /api/statements/:id/results.csv': auditor('Export a statement’s results', { answer: 'text/csv' }),
  'POST /api/statements/:id/explain': operator('Explain one exception, or all that are open with one result', {
    body: shapes.explainBody,
    answer: z.object({ explained: z.int() }),
  }),
  'GET /api/statement-exceptions': read(
    'Count the exceptions that nobody has explained',
    shapes.openExceptions,
    z.object({ project: projectName.optional() }),
  ),
} satisfies Routes;
