/** A row of `runs`, as the ledger reads and writes it. */
import { DEFAULT_PROJECT } from '@/lib/domain/access/projects';
import type { Cause } from '@/lib/domain/driving/causes';
import { EMPTY_RECORD, type RunHead, type RunRecord } from '@/lib/domain/driving/run-record';
import type { Database } from '@/lib/server/platform/db/database';
import { CHAIN_START } from './chain';

export interface RunRow {
  id: string;
  project: string;
  /** 0 for a run that has no row yet. */
  version: number;
  /** As of the last commit. `causeOf(record, now)` also sees a lease that has lapsed since. */
  cause: Cause;
  headHash: string;
  startedAt: number;
  lastAt: number;
  head: RunHead | undefined;
  record: RunRecord;
}

export const SLOT_MS = 250;

/**
 * Activity is indexed only to a quarter of a second, so that most of a busy run's commits change no indexed column.
 * Within a slot, the exact time decides the order.
 */
export function activitySlot(at: number): number {
  return Math.floor(at / SLOT_MS);
}

export function absentRun(id: string, project = DEFAULT_PROJECT): RunRow {
  const times = { startedAt: 0, lastAt: 0 };
  return {
    id,
    project,
    version: 0,
    cause: 'at_rest',
    headHash: CHAIN_START,
    ...times,
    head: undefined,
    record: EMPTY_RECORD,
  };
}

export const RUN_COLUMNS = 'id, version, cause, head_hash, started_at, last_at, head, record, project';
export type RunColumns = [string, number, Cause, string, number, number, string | null, string, string];

export function toRunRow([id, version, cause, headHash, startedAt, lastAt, head, record, project]: RunColumns): RunRow {
  return {
    id,
    project,
    version,
    cause,
    headHash,
    startedAt,
    lastAt,
    head: head ? JSON.parse(head) : undefined,
    record: JSON.parse(record),
  };
}

export async function readRun(database: Database, id: string): Promise<RunRow> {
  const [columns] = await database.query<RunColumns>(`select ${RUN_COLUMNS} from runs where id = $1`, [id]);
  return columns ? toRunRow(columns) : absentRun(id);
}
