/** Compares who confirmed each batch, when, why and with what filter, with the action log. */
import { inArray, ne } from 'drizzle-orm';
import { compareStatements, type Logged, whoIs } from '@/lib/domain/cases/statements';
import { ERASED } from '@/lib/domain/log/event-content';
import type { Compared } from '@/lib/server/features/cases/check-statements';
import { readEntry } from '@/lib/server/ledger/actions/read-actions';
import { actions } from '@/lib/server/ledger/actions/tables';
import type { Database } from '@/lib/server/platform/db/database';
import { batches } from './tables';

interface Detail {
  batch: string;
  reason?: string;
  filter?: string;
  said_at?: string;
}

export async function checkBatches({ db }: Database): Promise<Compared> {
  const [rows, recorded] = await db.transaction(
    async (tx) =>
      [
        await tx.select().from(batches).where(ne(batches.status, 'preview')),
        await tx
          .select()
          .from(actions)
          .where(inArray(actions.action, ['batch.confirm', 'batch.retry']))
          .orderBy(actions.position),
      ] as const,
    { isolationLevel: 'repeatable read', accessMode: 'read only' },
  );
  // An erased reason puts no words in anyone's mouth, whatever the action still holds.
  const erased = new Set(rows.flatMap(({ id, reason }) => ((reason ?? ERASED) === ERASED ? id : [])));
  const logged = new Map<string, Logged>();
  // Release 0.1.0 did not log a batch's filter, and erasure removes it from the log.
  const withFilter = new Set<string>();
  for (const { actor, at, detail } of recorded.flatMap((row) => readEntry<Detail>(row) ?? [])) {
    const { batch, reason, filter = '', said_at } = detail;
    const confirmed = logged.get(batch);
    // Whoever retries a batch becomes its actor.
    if (confirmed) confirmed.facts[0] = whoIs(actor);
    else {
      if (said_at !== undefined && reason !== undefined) withFilter.add(batch);
      const facts = [whoIs(actor), erased.has(batch) ? ERASED : reason, withFilter.has(batch) && filter];
      logged.set(batch, { what: `batch ${batch}`, facts, at: Date.parse(said_at ?? at), exact: said_at !== undefined });
    }
  }
  const shown = rows.map(({ id, actor, reason, filter, at }) => ({
    what: `batch ${id}`,
    facts: [whoIs(actor), reason ?? ERASED, withFilter.has(id) && filter],
    at,
  }));
  return { count: shown.length, discrepancies: compareStatements([...logged.values()], shown) };
}
