/** An explanation takes exceptions out of the inbox, on every statement that found them. It changes no write. */
import { sql } from 'drizzle-orm';
import type { Explanation } from '@/lib/api/statements/statements';
import { Refusal } from '@/lib/domain/refusal';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import type { Reader } from '@/lib/server/visibility/payloads';
import { IS_OPEN, requireStatement } from './statement-views';

const PER_ACTION = 1000;

type Open = { position: number; finding: string; result: string; run_id: string | null; seq: number | null };

/** Gives how many were explained. A great many take several commits, each with its own action. */
export async function explain(reader: Reader, id: string, { text, position, result }: Explanation): Promise<number> {
  await requireStatement(reader, id);
  let [explained, after] = [0, 0];
  for (let more = true; more; ) {
    const some = await reader.database.db.transaction(async (tx) => {
      const open = await tx.execute<Open>(sql`
        select position, finding, result, run_id, seq from statement_exceptions as found
        where statement = ${id} and position > ${after} and ${sql.raw(IS_OPEN)}
          and ${position === undefined ? sql`result = ${result}` : sql`position = ${position}`}
        order by position limit ${PER_ACTION} for update`);
      const [first] = open;
      if (!first) return open;
      // Words about one write are erased with its run.
      const about = open.length === 1 ? { runId: first.run_id ?? undefined, seq: first.seq ?? undefined } : {};
      const detail = {
        statement_id: id,
        result: first.result,
        exceptions: open.map((one) => one.position).join(' '),
        text,
      };
      const action = await recordAction(tx, reader.actor, { action: 'statement.explain', ...about, detail });
      await tx.execute(sql`
        update statement_exceptions set explanation = ${action.position}
        where finding = any (string_to_array(${open.map(({ finding }) => finding).join()}, ',')) and explanation is null`);
      return open;
    });
    explained += some.length;
    after = some.at(-1)?.position ?? after;
    more = some.length === PER_ACTION;
  }
  if (explained === 0)
    throw new Refusal(
      'stale',
      'No such exception is open. Someone may have just explained it, so your words were not kept.',
    );
  return explained;
}
