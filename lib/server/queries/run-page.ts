/** Runs by newest activity, a page at a time. A page costs the same wherever it is, and however many runs there are. */
import { badRequest } from '@/lib/domain/refusal';
import { type RunState, STATE_OF } from '@/lib/domain/run-state';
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
  // `<=` leaves the planner only the state index. With `=` it may scan every run in search of a state that few are in.
  const [bound, order] = state ? ['(state, slot) <= ($4, $1)', 'state desc,'] : ['slot <= $1', ''];
  const found = await database.query<RunColumns>(
    `select ${RUN_COLUMNS} from runs where ${bound} and ((last_at, id) < ($2, $3) ${state ? 'or state <> $4' : ''}) and length > 0
     order by ${order} slot desc, last_at desc, id desc limit ${limit + 1}`,
    [activitySlot(Number(at)), Number(at), id, ...(state ? [state] : [])],
  );
  const rows = found.filter(([, , cause]) => !state || STATE_OF[cause] === state);
  const runs = rows.slice(0, limit).map(toRunRow);
  const last = runs.at(-1);
  return { runs, nextCursor: last && rows.length > limit ? `${last.lastAt}_${last.id}` : null };
}
