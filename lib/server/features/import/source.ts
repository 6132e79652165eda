/**
 * Whatever is imported is read through SQLite: a Salvor store as it is, and a text file once it has been sorted into a
 * scratch one. So a run can be read twice, in order, and memory does not grow with the file.
 */
import sqlite, { type Database } from 'node-sqlite3-wasm';
import type { Finding } from '@/lib/api/audit/audit-answers';
import { LIMITS } from '@/lib/domain/limits';
import { Refusal } from '@/lib/domain/refusal';
import { unlessThrown } from '@/lib/domain/unless-thrown';

export interface SourceRow {
  seq: number;
  envelope: string;
  /** Past the limit, and so not read. */
  oversized?: number;
  /** Absent where the file has no chain. */
  row_hash?: string | null;
  prev_hash?: string | null;
}

export interface Source {
  format: string;
  /** Its server may have held an open write, or barred it from being sent again, and no log shows that. */
  mayHoldWrites?: boolean;
  chained: boolean;
  /** Events in all. */
  total: number;
  /** Runs that were left out on the way in. */
  failed: Finding[];
  erased: number;
  runIds(): Iterable<string>;
  /** The length and last hash that the file gives for a run. */
  headOf(id: string): { chain_len: number; head_hash: string } | undefined;
  rowsOf(id: string): Iterable<SourceRow>;
  close(): void;
}

export function openSqlite(path: string): Database {
  const db = new sqlite.Database(path);
  // This build has no shared memory, and reads a write-ahead log only under an exclusive lock.
  db.exec('pragma locking_mode = exclusive');
  return db;
}

export function sourceOver(db: Database, format: string, chained: boolean): Source {
  const oversized = `octet_length(envelope) > ${LIMITS.importedEvent.bytes}`;
  const rows = db.prepare(
    `select seq, ${oversized} as oversized, iif(${oversized}, '', envelope) as envelope
     ${chained ? ', row_hash, prev_hash' : ''} from events where run_id = ? order by seq`,
  );
  const head = chained ? db.prepare('select chain_len, head_hash from chain_heads where run_id = ?') : undefined;
  // Both tables, or a run whose rows were all deleted would go unnoticed.
  // In one pass: a damaged id does not come back as it is stored, so paging from it would never get past it.
  const ids = db.prepare(
    `select distinct run_id from events ${chained ? 'union select run_id from chain_heads' : ''} order by 1`,
  );
  return {
    format,
    chained,
    total: Number(db.get('select count(*) as n from events')?.n),
    failed: [],
    erased: 0,
    *runIds() {
      for (const { run_id } of ids.iterate()) yield String(run_id);
    },
    headOf: (id) => head?.all(id)[0] as never,
    rowsOf: (id) => rows.iterate(id) as never,
    close() {
      // `finalize` throws the error of a statement's last step again, which has been reported already.
      for (const statement of [rows, head, ids]) unlessThrown(() => statement?.finalize());
      db.close();
    },
  };
}

const NEWEST_SCHEMA = 3;

/** `path` must be a copy, with its `-wal` beside it: SQLite folds the log into the file. */
export function openStore(path: string): Source {
  let db: Database | undefined;
  try {
    db = openSqlite(path);
    // A view or a computed column is a program, which could run for ever.
    const programs = `select 1 from pragma_table_list as one where name in ('events', 'chain_heads', 'store_meta')
      and (type <> 'table' or exists (select 1 from pragma_table_xinfo(one.name) where hidden = 2))`;
    if (db.get(programs)) throw new Error('its events are computed, and not stored in a table');
    const columnsOf = (table: string): unknown[] =>
      db?.all('select name from pragma_table_info(?)', table).map(({ name }) => name) ?? [];
    const columns = columnsOf('events');
    if (!['run_id', 'seq', 'envelope'].every((name) => columns.includes(name))) {
      throw new Error('it has no table of events. If it has a -wal file beside it, that is needed too');
    }
    const chained = columns.includes('row_hash');
    const stated =
      columnsOf('store_meta').length > 0 && db.get("select value from store_meta where key = 'schema_version'");
    const version = stated ? Number(stated.value) : chained ? 2 : 1;
    if (!(version <= NEWEST_SCHEMA))
      throw new Error(`its schema is version ${version}, and 1 to ${NEWEST_SCHEMA} are known`);
    return sourceOver(db, `Salvor store, schema ${version}`, chained);
  } catch (error) {
    db?.close();
    throw new Refusal('bad_request', `This SQLite file cannot be read as a Salvor store: ${(error as Error).message}.`);
  }
}
