/** Whatever a person or an agent has said before, a write that the provider lists as paid is not tried again unasked. */
import { sql } from 'drizzle-orm';
import type { Transaction } from '@/lib/server/platform/db/database';

/** Marks each failed try that the statement lists as paid, and each equal write that is let through but not yet sent. */
export async function disputePaidWrites(tx: Transaction, statement: string): Promise<void> {
  const paid = sql`select run_id, seq, finding from statement_exceptions
    where statement = ${statement} and result in ('settles', 'recorded_as_failed', 'amount_differs', 'duplicate')`;
  await tx.execute(sql`update writes set disputed = true
    where outcome = 'declined' and (run_id, seq) in (select run_id, seq from (${paid}) as paid)`);
  // Whoever let a write through had been shown what earlier statements found.
  await tx.execute(sql`update writes set disputed = true where outcome = 'released' and identity in (
    select identity from (${paid}) as paid join writes using (run_id, seq)
    where outcome <> 'done' and not exists (
      select from statement_exceptions join statements on id = statement
      where finding = paid.finding and id <> ${statement} and action is not null))`);
}
