/**
 * Pauses and limits on the append path. Most writes meet neither, so the first try assumes that. The commit's statement
 * refuses a write of a paused tool, a limit is added up again under a lock, and then the command runs again and looks.
 */
import { sql } from 'drizzle-orm';
import type { HoldReason } from '@/lib/domain/log/event-note';
import type { Tool } from '@/lib/domain/tools/compiled-tool';
import { allowanceFor, controlHold, isAllowedAlready, passesLimit } from '@/lib/domain/writes/controls';
import type { EarlierWrite } from '@/lib/domain/writes/ruling';
import type { Write } from '@/lib/domain/writes/write';
import type { Json } from '@/lib/json/value';
import type { Draft } from '@/lib/server/ledger/draft';
import { SENT_AT } from '@/lib/server/ledger/tables';
import { LostRace } from '@/lib/server/ledger/writes';
import type { Database, Db, Transaction } from '@/lib/server/platform/db/database';
import { ADVISORY_LOCKS } from '@/lib/server/platform/db/locks';

/** When the latest pause that covers this project began. */
export async function pausedSince({ query }: Database, tool: string, project: string): Promise<number | undefined> {
  const [[at] = []] = await query<[number | null]>(
    `select max(at) from pauses where tool = $1 and project in ('', $2)`,
    [tool, project],
  );
  return at ?? undefined;
}

/** What the tool's other writes have moved, or may have, in this one's currency. */
async function spentSince(db: Db | Transaction, write: Write, since: number): Promise<string> {
  const [row] = await db.execute<{ spent: string }>(sql`
    select coalesce(sum(abs(amount)), 0)::text as spent from writes
    where tool = ${write.tool} and ${sql.raw(SENT_AT)} > ${since} and currency = ${write.currency ?? ''}
      and outcome in ('done', 'unknown', 'released') and (run_id, seq) <> (${write.runId}::uuid, ${write.seq})`);
  return row?.spent ?? '0';
}

/** Why a write that would be made is held instead, if it is. */
export async function checkControls(
  database: Database,
  run: Draft,
  { write, tool, input }: { write: Write; tool: Tool; input: Json },
  retryOf: EarlierWrite | undefined,
): Promise<HoldReason | undefined> {
  if (write.effect !== 'write') return undefined;
  const money = tool.console?.money;
  const allowance = isAllowedAlready(retryOf) ? undefined : allowanceFor(money, input, run.now);
  const isOver = async (db: Db | Transaction): Promise<boolean> =>
    allowance !== undefined && passesLimit(write, allowance, await spentSince(db, write, allowance.since));
  const pausedAt = run.isRerun ? await pausedSince(database, write.tool, write.project) : undefined;
  const reason = controlHold(
    input,
    { money, pausedAt, isOverLimit: run.isRerun && (await isOver(database.db)) },
    retryOf,
  );
  if (reason) return reason;

  run.saveWrite({ runId: write.runId, seq: write.seq, unlessPausedAfter: pausedAt ?? 0 });
  if (allowance) {
    run.also(async (tx) => {
      await tx.execute(sql`select pg_advisory_xact_lock(${ADVISORY_LOCKS.limits}, hashtext(${write.tool}))`);
      if (await isOver(tx)) throw new LostRace();
    });
  }
  return undefined;
}
