/** The table of writes: how its rows are stored, and the lookups that the rules for a new write need. */

import { getTableColumns, sql } from 'drizzle-orm';
import { DEFAULT_PROJECT } from '@/lib/domain/access/projects';
import { isInRetriedPass, type Write } from '@/lib/domain/writes/write';
import type { Database, Db, Transaction } from '@/lib/server/platform/db/database';
import { type Place, placeKey } from './place';
import { writes } from './tables';

/** A column that is left out keeps its value. With `unlessPausedAfter`, a later pause of its tool stops the commit. */
export type WriteChange = Place & Partial<Write> & { unlessPausedAfter?: number };

const COLUMNS = Object.entries(getTableColumns(writes));

/** The shape of a `WriteChange`, for `json_to_recordset`. */
export const WRITE_ROWS = COLUMNS.map(([field, column]) => `"${field}" ${column.getSQLType()}`).join();

/** Inserts or updates a row for each of `source`, whose columns are `WRITE_ROWS`. Only a `replaced` column can become null. */
export function upsertWrites(source: string, replaced: readonly string[] = []): string {
  // The first three, its place and its project, never change. A change to an existing row need not give the project.
  const values = COLUMNS.map(([field]) =>
    field === 'project' ? `coalesce(project, '${DEFAULT_PROJECT}')` : `"${field}"`,
  );
  const updates = COLUMNS.slice(3).map(([field, { name }]) =>
    replaced.includes(field) ? `${name} = excluded.${name}` : `${name} = coalesce(excluded.${name}, writes.${name})`,
  );
  return `insert into writes (${COLUMNS.map(([, { name }]) => name)})
    select ${values} from ${source} on conflict (run_id, seq) do update set ${updates}`;
}

/** SQL for whether it was a pause that held the write at a place, which is given as two expressions. */
export const heldByPause = (runId: string, seq: string): string =>
  `(select note::json -> 'hold' ->> 'reason' = 'paused' from events where run_id = ${runId} and seq = ${seq})`;

/** Thrown in a commit that finds that another has just used up what it counted on. */
export class LostRace extends Error {}

/** Two commits asked for one place at the same moment, and this one lost. */
export function isLostRace(error: unknown): boolean {
  if (error instanceof LostRace) return true;
  const { constraint_name, cause } = error as { constraint_name?: string; cause?: unknown };
  return constraint_name?.startsWith('writes_by_') || (cause !== undefined && isLostRace(cause));
}

/** Stores writes that were not ruled on here and now, and so take no place: those of an import, a fork or an older store. */
export async function storeWrites(db: Db | Transaction, rows: readonly WriteChange[]): Promise<void> {
  const source = `json_to_recordset($1::text::json) as change (${WRITE_ROWS})`;
  const [before = '', after = ''] = upsertWrites(source, ['nth', 'subject']).split('$1');
  if (rows.length > 0) await db.execute(sql`${sql.raw(before)}${JSON.stringify(rows)}${sql.raw(after)}`);
}

const FIELDS = COLUMNS.map(([field, { name }]) => `'${field}', ${field === 'amount' ? 'amount::text' : name}`);

/** The rows that any of these conditions selects, each once. */
async function selectWrites({ query }: Database, conditions: string[], params: unknown[]): Promise<Write[]> {
  const selects = conditions.map(
    (where) => `(select json_strip_nulls(json_build_object(${FIELDS}))::text from writes where ${where})`,
  );
  return (await query<[string]>(selects.join(' union '), params)).map(([row]) => JSON.parse(row));
}

export async function readWrite(database: Database, { runId, seq }: Place): Promise<Write | undefined> {
  return (await selectWrites(database, ['run_id = $1 and seq = $2 and basis is not null'], [runId, seq]))[0];
}

/** A retry may have to find each of many equal writes. Any other write needs only the latest few. */
const MOST_ROWS = { retry: 2000, fresh: 20 };

/**
 * The earlier writes that a new one must be compared with: the latest of its identity and of its shared key, those at
 * the positions `unseen` of its own run, and, in a loop pass that is being tried again, those in its lane.
 */
export async function writesLike(database: Database, write: Write, unseen: readonly number[] = []): Promise<Write[]> {
  const passAgain = isInRetriedPass(write);
  const limit = passAgain || unseen.length > 0 ? MOST_ROWS.retry : MOST_ROWS.fresh;
  const { identity, sharedKey = null, runId, tool, lane } = write;
  const rows = await selectWrites(
    database,
    [
      'identity = $1 order by nth desc limit $2',
      'shared_key = $3 order by nth desc limit $2',
      'run_id = $4 and seq = any ($5::int[]) and tool = $6',
      'lane = $7 order by at desc limit $2',
    ],
    [identity, limit, sharedKey, runId, unseen, tool, passAgain ? lane : null],
  );
  if (rows.length < limit) return rows;
  // A crowd of copies or of other runs' writes must not hide this run's own, the one that paid, or the last place taken.
  const crowdedOut = await selectWrites(
    database,
    ['run_id = $1 and identity = $2 order by seq desc limit $3'],
    [runId, identity, limit],
  );
  for (const [column, value] of write.nth === undefined
    ? []
    : [
        ['identity', identity],
        ['shared_key', sharedKey],
      ]) {
    const conditions = [
      `${column} = $1 and outcome in ('done', 'unknown', 'released') order by at desc limit 1`,
      `${column} = $1 and nth is not null order by nth desc limit 1`,
    ];
    crowdedOut.push(...(await selectWrites(database, conditions, [value])));
  }
  return [...new Map([...rows, ...crowdedOut].map((row) => [placeKey(row), row])).values()];
}

/** The place that `write` asks for, after those of `earlier` that share its identity or its key. */
export function nextPlace(write: Write, earlier: readonly Write[]): number {
  const isKin = ({ identity, sharedKey }: Write): boolean =>
    identity === write.identity || (sharedKey !== undefined && sharedKey === write.sharedKey);
  return earlier.reduce((next, row) => (isKin(row) ? Math.max(next, (row.nth ?? 0) + 1) : next), 0);
}
