/**
 * Whatever is imported is read through SQLite: a Salvor store as it is, and a text file once it has been sorted into a
 * scratch one. So a run can be read twice, in order, and memory does not grow with the file.
 */
import sqlite, { type Database } from 'node-sqlite3-wasm';
import type { Finding } from '@/lib/api/audit';
import { Refusal } from '@/lib/domain/refusal';

export interface SourceRow {
  seq: number;
  envelope: string;
  /** Absent where the file has no chain. */
  row_hash?: string | null;
  prev_hash?: string | null;
}

export interface Source {
  format: string;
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

const IDS_PER_READ = 1000;

export function sourceOver(db: Database, format: string, chained: boolean): Source {
  const rows = db.prepare(
    `select seq, envelope${chained ? ', row_hash, prev_hash' : ''} from events where run_id = ? order by seq`,
  );
  const head = chained ? db.prepare('select chain_len, head_hash from chain_heads where run_id = ?') : undefined;
  // Both tables, or a run whose rows were all deleted would go unnoticed.
  const ids = `select distinct run_id from events where run_id > ?1
    ${chained ? 'union select run_id from chain_heads where run_id > ?1' : ''} order by 1 limit ${IDS_PER_READ}`;
  return {
    format,
    chained,
    total: Number(db.get('select count(*) as n from events')?.n),
    failed: [],
    erased: 0,
    *runIds() {
      for (let page = db.all(ids, ''); page.length > 0; page = db.all(ids, page.at(-1)?.run_id)) {
        for (const { run_id } of page) yield String(run_id);
      }
    },
    headOf: (id) => head?.all(id)[0] as never,
    rowsOf: (id) => rows.iterate(id) as never,
    close() {
      rows.finalize();
      head?.finalize();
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
