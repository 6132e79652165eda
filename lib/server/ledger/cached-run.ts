/** What one server remembers of a run that is being driven, or is long. All of it can be read again from the database. */
import { CallIndex } from '@/lib/domain/driving/calls';
import type { Database } from '@/lib/server/platform/db/database';
import type { Recorded } from './place';
import { readPage, type StoredRow, toRecorded } from './read-log';
import type { RunRow } from './run-row';

const NOTES_PER_READ = 5000;
const LONG_CALLS = 100;

export class CachedRun {
  /** `row.record` holds a lease touch or a replay marker that is not written yet. */
  unsaved = false;
  /** Another server has committed to the run, and may again. */
  contended = false;
  private index: CallIndex | undefined;
  /** How many events `index` has taken. */
  private indexed = 0;
  /** The open intent, which its completion is checked against. */
  private open: { event: Recorded; size: number } | undefined;
  /** A replay asks for positions in order, so one read serves many steps. */
  private page: { from: number; rows: StoredRow[]; size: number } | undefined;

  constructor(
    private readonly database: Database,
    public row: RunRow,
  ) {
    if (this.length === 0) this.index = new CallIndex();
  }

  private get length(): number {
    return this.row.record.summary.fold.nextSeq;
  }

  /** Whether reading its calls again would cost the thread's next turn enough to matter. */
  get isLong(): boolean {
    return (this.index?.all.length ?? 0) >= LONG_CALLS;
  }

  /** Roughly, in bytes. A parsed event takes several times its text. */
  get size(): number {
    return 4000 + 500 * (this.index?.all.length ?? 0) + 8 * (this.open?.size ?? 0) + (this.page?.size ?? 0);
  }

  /** Takes an event before it is committed. If the commit then fails, this whole object must be dropped. */
  add(event: Recorded, size: number): void {
    const { seq } = event.envelope;
    if (this.index && this.indexed === seq) this.index.add(this.indexed++, event.note);
    this.open = event.note.call && { event, size };
  }

  /** Moves to a newer row of the run. Events never change, so the index is kept, and reads only what it has missed. */
  catchUp(row: RunRow): void {
    if (row.version === this.row.version) return;
    const rewritten = row.record.erasedAt !== this.row.record.erasedAt || row.version < this.row.version;
    if (rewritten) [this.index, this.indexed, this.page] = [undefined, 0, undefined];
    if (rewritten || row.headHash !== this.row.headHash) this.open = undefined;
    this.row = row;
    this.unsaved = false;
    this.contended = true;
  }

  async event(seq: number): Promise<Recorded | undefined> {
    if (this.open?.event.envelope.seq === seq) return this.open.event;
    if (seq >= this.length) return undefined;
    if (!this.page?.rows[seq - this.page.from]) {
      const rows = await readPage(this.database, this.row.id, seq, this.length, 'stored');
      this.page = { from: seq, rows, size: rows.reduce((sum, [envelope]) => sum + envelope.length + 200, 0) };
    }
    const row = this.page.rows[seq - this.page.from];
    return row && toRecorded(row[0], row[1]);
  }

  /** Ask before appending: it is read from what is committed. */
  async calls(): Promise<CallIndex> {
    if (this.index && this.indexed >= this.length) return this.index;
    const index = this.index ?? new CallIndex();
    for (let from = this.indexed; from < this.length; from += NOTES_PER_READ) {
      const [page] = await this.database.query<[string]>(
        `select '[' || string_agg(note, ',' order by seq) || ']' from events where run_id = $1 and seq >= $2 and seq < $3`,
        [this.row.id, from, Math.min(from + NOTES_PER_READ, this.length)],
      );
      for (const [at, note] of JSON.parse(page?.[0] ?? '[]').entries()) index.add(from + at, note);
    }
    this.index = index;
    this.indexed = this.length;
    return index;
  }
}
