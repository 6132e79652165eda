/** Statements as people see them. Each is read from its action, so verification covers its hash, author and totals. */
import type { StatementView } from '@/lib/api/statements/statements';
import { ERASED } from '@/lib/domain/log/event-content';
import { Refusal } from '@/lib/domain/refusal';
import { readEntry } from '@/lib/server/ledger/actions/read-actions';
import { looseTextMask, type Reader } from '@/lib/server/visibility/payloads';
import type { Summary } from './store';

/** For `where`, on `statements`. Like a batch, one is seen only by those who see all of its projects. */
export const seenBy = (projects: string): string =>
  `(${projects}::text[] is null or statements.projects <@ ${projects}::text[])`;

/** For `where`, on `statement_exceptions as found`. A row that settles a write needs nobody once that write is done. */
export const IS_OPEN = `(found.explanation is null and (found.result <> 'settles' or
  (select outcome from writes where run_id = found.run_id and seq = found.seq) is distinct from 'done'))`;

const PAGE = 20;

export async function statementsWhere(
  reader: Reader,
  where: string,
  params: unknown[],
): Promise<(StatementView & { action: number })[]> {
  const rows = await reader.database.query<[string, string, string[] | null, number, string, string | null, number]>(
    `select id, tool, projects, position, entry, words,
       (select count(*)::int from statement_exceptions as found where statement = id and ${IS_OPEN})
     from (select * from statements where action is not null and ${seenBy('$1')} and ${where} order by action desc limit ${PAGE + 1}) as statements
     join actions on position = statements.action order by position desc`,
    [reader.actor.projects ?? null, ...params],
  );
  const mask = await looseTextMask(reader);
  return rows.flatMap(([id, tool, projects, action, entry, words, open]) => {
    const read = readEntry<{ text?: string; findings: string }>({ entry, words });
    if (!read) return [];
    const summary: Summary = JSON.parse(read.detail.findings);
    const file = mask(read.detail.text ?? ERASED);
    return {
      id,
      tool,
      projects: projects ?? undefined,
      file,
      by: read.actor.name,
      at: Date.parse(read.at),
      ...summary,
      open,
      action,
    };
  });
}

export async function readStatement(reader: Reader, id: string): Promise<StatementView> {
  const [found] = await statementsWhere(reader, 'id = $2', [id]);
  if (!found) throw new Refusal('not_found', 'There is no such statement.');
  const { action, ...view } = found;
  return view;
}

export async function requireStatement({ database, actor }: Reader, id: string): Promise<void> {
  const seen = `select 1 from statements where id = $1 and action is not null and ${seenBy('$2')}`;
  if ((await database.query(seen, [id, actor.projects ?? null])).length === 0)
    throw new Refusal('not_found', 'There is no such statement.');
}

export async function listStatements(
  reader: Reader,
  { tool, before }: { tool?: string; before?: number },
): Promise<{ statements: StatementView[]; next?: number }> {
  const found = await statementsWhere(reader, '($2::text is null or tool = $2) and action < $3', [
    tool ?? null,
    before ?? 2 ** 31 - 1,
  ]);
  return {
    statements: found.slice(0, PAGE).map(({ action, ...view }) => view),
    next: found[PAGE] && found[PAGE - 1]?.action,
  };
}
