/** Runs by newest activity, a page at a time. A page costs the same wherever it is, and however many runs there are. */
import { badRequest } from '@/lib/domain/refusal';
import type { RunState } from '@/lib/domain/run-state';
import type { Database } from '@/lib/server/db/database';
import { activitySlot, RUN_COLUMNS, type RunColumns, type RunRow, toRunRow } from '@/lib/server/ledger/run-row';

export interface RunPage {
  runs: RunRow[];
  nextCursor: string | null;
}

const CURSOR = /^(\d{1,15}(?:\.\d{1,20})?)_([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$/;
const BEFORE_FIRST = `${'9'.repeat(15)}_ffffffff-ffff-ffff-ffff-ffffffffffff`;

export async function runPage(
  database: Database,
  page: { limit: number; cursor?: string; state?: RunState },
): Promise<RunPage> {
  const { limit, cursor = BEFORE_FIRST, state } = page;
  const [, at, id] = CURSOR.exec(cursor) ?? [];
  if (!at)
    throw badRequest('The query is not valid', [{ path: '$.cursor', message: 'is not one that this list gave' }]);
  const rows = await database.query<RunColumns>(
    `select ${RUN_COLUMNS} from runs
     where slot <= $1 and (last_at, id) < ($2, $3) and length > 0 ${state ? 'and state = $4' : ''}
     order by slot desc, last_at desc, id desc limit ${limit + 1}`,
    [activitySlot(Number(at)), Number(at), id, ...(state ? [state] : [])],
  );
  const runs = rows.slice(0, limit).map(toRunRow);
  const last = runs.at(-1);
  return { runs, nextCursor: last && rows.length > limit ? `${last.lastAt}_${last.id}` : null };
}
