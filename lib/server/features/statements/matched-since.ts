/** A write that one statement lacks needs nobody once a later statement has matched it. */
import type { Database } from '@/lib/server/platform/db/database';

/** For `where`, on `statement_exceptions`. It was missing, and was closed by a statement that matches its write. */
export const MATCHED_SINCE = 'exists (select 1 from statements as matching where matching.action = explanation)';

/** Closes what other statements found missing, and this one matches. Loading it again finishes what a crash cut short. */
export async function closeMissing({ query }: Database, id: string): Promise<void> {
  const isMissing = `result = 'missing_at_provider' and explanation is null`;
  const parts = await query<[number]>(
    `select part from statement_matches where statement = $1 and exists (select 1 from statement_exceptions where ${isMissing})`,
    [id],
  );
  for (const [part] of parts)
    await query(
      `update statement_exceptions set explanation = (select action from statements where id = $1)
       where ${isMissing} and (run_id, seq) in (
         select matched.* from statement_matches, unnest(run_ids, seqs) as matched where statement = $1 and part = $2)`,
      [id, part],
    );
}
