/** Which writes to ask about, and when. A row is queued in the commit that leaves its write unknown. */

import { sql } from 'drizzle-orm';
import { type Cause, causesWhere } from '@/lib/domain/driving/causes';
import type { Asked } from '@/lib/domain/providers/read-reply';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { isAt, type Place } from '@/lib/server/ledger/place';
import { eachProject, inProjects } from '@/lib/server/ledger/projects';
import { readEvent } from '@/lib/server/ledger/read-log';
import { writes } from '@/lib/server/ledger/tables';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database } from '@/lib/server/platform/db/database';
import { lookups } from './tables';

/** Those that leave an open write unknown, with no agent at work on it. */
const IN_DOUBT: Cause[] = [...causesWhere(({ inbox }) => inbox === 'parked'), 'open_call', 'set_aside'];
/** If whoever took a lookup dies, another takes it after this long. */
const RESERVED_MS = 30_000;
const QUEUE = 'insert into lookups (run_id, seq, tool, project, since, next_at)';

/** A `beforeCommit` observer. A write that has been sent again outdates what the provider said before. */
export function queueLookup({ tools }: Kernel, run: Draft): void {
  const { open } = run.fold;
  if (open?.call !== 'write' || !IN_DOUBT.includes(run.cause) || IN_DOUBT.includes(run.before.cause)) return;
  const { sending, attempt } = run.record;
  const wasSentAgain = sending?.resent && attempt?.pickedUp === open.seq;
  const names = tools.list().flatMap(({ name, lookup }) => (lookup ? name : []));
  const place = { runId: run.id, seq: open.seq };
  const outdated = { since: run.now, nextAt: run.now, tries: 0, answerId: null, finding: null, toSettle: false };
  if (wasSentAgain)
    run.also((tx) =>
      tx
        .update(lookups)
        .set({ ...outdated, round: sql`round + 1` })
        .where(isAt(lookups, place)),
    );
  if (names.length === 0) return;
  run.also((tx) =>
    tx.execute(sql`${sql.raw(QUEUE)} select run_id, seq, tool, project, ${run.now}, ${run.now} from writes
      where ${isAt(writes, place)} and tool in ${names} on conflict do nothing`),
  );
}

/** Queues these tools' unknown writes that have no row: those of an import, or from before the tool had a lookup. */
export async function queueMissed({ query }: Database, tools: readonly string[], project?: string): Promise<void> {
  if (tools.length === 0) return;
  await query(
    `${QUEUE} select run.id, write.seq, write.tool, scope.project, run.stopped, $4
     from unnest($1::text[]) as wanted (cause), ${eachProject('$3')}, lateral (
       select id, length, greatest(last_at, lease_expires_at, (record::json -> 'attempt' -> 'end' ->> 'at')::float8) as stopped from runs
       where state in ('parked', 'blocked', 'stalled') and cause = wanted.cause and project = scope.project
         and not exists (select from lookups where run_id = id and seq = length - 1 offset 0) offset 0
     ) as run, lateral (
       select seq, tool from writes where run_id = run.id and seq = run.length - 1 and outcome = 'unknown' and tool = any ($2::text[]) offset 0
     ) as write on conflict do nothing`,
    [IN_DOUBT, tools, project ? [project] : null, storeTime()],
  );
}

/** Asks about an unknown write now, whatever became of its run. */
export async function askAgain({ query }: Database, { runId, seq }: Place): Promise<void> {
  await query(
    `${QUEUE} select run_id, seq, tool, project, (select last_at from runs where id = run_id), $3 from writes
     where run_id = $1 and seq = $2 and outcome = 'unknown'
     on conflict (run_id, seq) do update set next_at = $3, tries = 0`,
    [runId, seq, storeTime()],
  );
}

export interface DueLookup extends Place, Asked {
  tool: string;
  round: number;
}

/** Reserves a few of these tools' lookups that are due. One whose write has been settled or erased is dropped. */
export async function takeLookups(
  database: Database,
  tools: readonly string[],
  most: number,
  project?: string,
): Promise<DueLookup[]> {
  const rows = await database.query<[string, number, string, number, number | null]>(
    `with due as materialized (
       select run_id, seq from lookups where tool = any ($1::text[]) and next_at <= $2 and ${inProjects('$4')}
       order by next_at limit $3 for update skip locked)
     update lookups set round = round + 1, tries = tries + 1, next_at = (
       select $2::float8 + ${RESERVED_MS} from writes
       where run_id = lookups.run_id and seq = lookups.seq and outcome = 'unknown' and not (select erased from runs where id = run_id))
     where (run_id, seq) in (select * from due) returning run_id, seq, tool, round, next_at`,
    [tools, storeTime(), most, project ? [project] : null],
  );
  const due: DueLookup[] = [];
  for (const [runId, seq, tool, round, reservedUntil] of rows) {
    const event = reservedUntil === null ? undefined : (await readEvent(database, { runId, seq }))?.envelope.event;
    if (event?.kind === 'ToolCallRequested')
      due.push({ runId, seq, tool, round, input: event.payload.input, key: event.payload.idempotency_key });
  }
  return due;
}
