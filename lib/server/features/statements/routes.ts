import pLimit from 'p-limit';
import { STATEMENTS } from '@/lib/api/statements/routes';
import type { ReconcileQuery } from '@/lib/api/statements/statements';
import { narrowed, sees } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { LIMITS } from '@/lib/domain/limits';
import { Refusal } from '@/lib/domain/refusal';
import { writeTools } from '@/lib/server/features/tools/tool-activity';
import { logAction } from '@/lib/server/ledger/actions/record-action';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { attachment } from '@/lib/server/platform/http/csv';
import { watchOpenAnswers } from '@/lib/server/platform/http/revocation';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { streamed } from '@/lib/server/platform/http/wire';
import { type Reader, readerOf } from '@/lib/server/visibility/payloads';
import { countOpenExceptions, listExceptions } from './exception-views';
import { explain } from './explain';
import { resultsCsv } from './export-results';
import { reconcile, requireHeader } from './reconcile';
import { listStatements, readStatement, requireStatement } from './statement-views';
import { clearUpload, saveUpload } from './upload';

/** Against a misspelt tool or project, every row would be an exception. */
async function requireComparable(kernel: Kernel, actor: Actor, { tool, project }: ReconcileQuery): Promise<void> {
  if (project && !sees(actor, project)) throw new Refusal('forbidden', 'Name one of your projects.');
  const declared = kernel.tools.named(tool);
  if (declared && !declared.console?.money)
    throw new Refusal(
      'bad_request',
      `The declaration of ${tool} names no money fields, so its writes have no amounts to compare.`,
    );
  if (!declared && !(await writeTools(kernel, { ...actor, projects: narrowed(actor, project) })).includes(tool))
    throw new Refusal('unknown_tool', `No tool named ${JSON.stringify(tool)} makes writes.`);
}

export function statementRoutes(kernel: Kernel): App {
  const reader = (actor: Actor): Reader => readerOf(kernel, actor);
  const watch = watchOpenAnswers(kernel, 'downloads');
  const inTurn = pLimit(LIMITS.statement.atOnce);
  return serve(STATEMENTS, {
    async 'POST /api/statements'({ c, actor, query }) {
      await requireComparable(kernel, actor, query);
      const upload = await saveUpload(c.env.incoming);
      await requireHeader(kernel, actor, upload, query).catch(async (error: unknown) => {
        await clearUpload(upload);
        throw error;
      });
      return (report) =>
        inTurn(() => reconcile(kernel, actor, upload, query, report)).finally(() => clearUpload(upload));
    },
    'GET /api/statements': ({ actor, query }) => listStatements(reader(actor), query),
    'GET /api/statements/:id': ({ actor, id }) => readStatement(reader(actor), id),
    async 'GET /api/statements/:id/exceptions'({ actor, id, query }) {
      await requireStatement(reader(actor), id);
      return listExceptions(reader(actor), id, query);
    },
    async 'GET /api/statements/:id/results.csv'({ c, actor, id }) {
      const view = await readStatement(reader(actor), id);
      watch(c);
      await logAction(kernel.database.db, actor, {
        action: 'export.statement',
        detail: { statement_id: id, tool: view.tool },
      });
      const name = `drydock-statement-from-${view.period.from}-to-${view.period.to}.csv`;
      return streamed(resultsCsv(reader(actor), view), attachment('text/csv', name));
    },
    'POST /api/statements/:id/explain': async ({ actor, id, body }) => ({
      explained: await explain(reader(actor), id, body),
    }),
    'GET /api/statement-exceptions': ({ actor, query }) => countOpenExceptions(reader(actor), query.project),
  });
}
