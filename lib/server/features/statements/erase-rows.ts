/** Finding and erasing the text that is kept of statements. Amounts and results stay, so the totals still tie out. */
import { eq, sql } from 'drizzle-orm';
import type { Actor } from '@/lib/domain/access/roles';
import { ERASED } from '@/lib/domain/log/event-content';
import { findSpelled } from '@/lib/domain/visibility/spelling';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import { bulkPageSize } from '@/lib/server/platform/db/bulk-pages';
import type { Database, Transaction } from '@/lib/server/platform/db/database';
import { seenBy } from './statement-views';
import { statementExceptions } from './tables';

type RowPlace = { statement: string; position: number };

const ROWS_PER_READ = 2000;

export async function eraseStatementRowsOf(tx: Transaction, runId: string): Promise<void> {
  await tx
    .update(statementExceptions)
    .set({ paymentId: ERASED, reference: null })
    .where(eq(statementExceptions.runId, runId));
}

/** `wanted` are spellings. It looks in the statements that the actor sees, and at any row about a run of theirs. */
export async function statementRowsNaming(
  { query }: Database,
  actor: Actor,
  wanted: readonly string[],
): Promise<RowPlace[]> {
  const found: RowPlace[] = [];
  for (let after: unknown[] = ['00000000-0000-0000-0000-000000000000', 0]; ; ) {
    const rows = await query<[string, number, string, boolean | null]>(
      `select statement, position, concat_ws(e'\\n', nullif(payment_id, $5), reference),
         (select ${seenBy('$3')} from statements where id = statement) or (select project = any ($3) from runs where id = run_id)
       from statement_exceptions where (statement, position) > ($1::uuid, $2::int) order by 1, 2 limit $4`,
      [...after, actor.projects ?? null, bulkPageSize(ROWS_PER_READ), ERASED],
    );
    for (const [statement, position, text, isSeen] of rows)
      if (isSeen && findSpelled(text, wanted)) found.push({ statement, position });
    if (rows.length === 0) return found;
    after = rows.at(-1)?.slice(0, 2) ?? [];
  }
}

export async function eraseStatementRows(
  { db }: Database,
  actor: Actor,
  rows: readonly RowPlace[],
  why: string,
): Promise<void> {
  if (rows.length === 0) return;
  await db.transaction(async (tx) => {
    await tx.execute(sql`
      update statement_exceptions as found set payment_id = ${ERASED}, reference = null
      from json_to_recordset(${JSON.stringify(rows)}::text::json) as named (statement uuid, position int)
      where found.statement = named.statement and found.position = named.position`);
    await recordAction(tx, actor, {
      action: 'words.erase',
      detail: { why, positions: [], statement_rows: rows.length },
    });
  });
}
