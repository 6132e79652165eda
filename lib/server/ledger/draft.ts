/** A run as one command sees and changes it. Every event of every run passes through `append`, and so the guard. */

import type { Attempt } from '@/lib/domain/driving/attempts';
import type { CallIndex } from '@/lib/domain/driving/calls';
import type { Cause } from '@/lib/domain/driving/causes';
import { type RunHead, type RunRecord, readHead, summarize } from '@/lib/domain/driving/run-record';
import { causeOf } from '@/lib/domain/driving/run-state';
import type { EventNote } from '@/lib/domain/log/event-note';
import { type Envelope, isHead, type RunEvent, SCHEMA_VERSION, timestamp } from '@/lib/domain/log/events';
import type { Fold } from '@/lib/domain/log/fold';
import { violation } from '@/lib/domain/log/guard';
import { Refusal } from '@/lib/domain/refusal';
import { printJson } from '@/lib/json/print';
import type { Transaction } from '@/lib/server/platform/db/database';
import type { CachedRun } from './cached-run';
import { chainHash } from './chain';
import { placeKey, type Recorded } from './place';
import type { RunRow } from './run-row';
import type { Change, NewEvent, SecretRow } from './statement';
import { type Sharing, storedPrompt } from './stored-prompts';
import type { WriteChange } from './writes';

/** Who did it, as it was then. A note is named by its id, so that its words are masked, or gone, when they are read. */
export interface Said {
  by: string;
  note?: string;
  /** Of a hand-over. Absent if it goes to whoever is next on call. */
  to?: string;
  /** Of a rejection. */
  requestedBy?: string;
  withdrawn?: boolean;
}

/** Something a person did that others may need to hear of. `seq` is the event that it is about. */
export interface Announcement {
  kind: 'approval_needed' | 'resolved' | 'abandoned' | 'escalated' | 'rejected' | 'handed_over';
  seq: number;
  said?: Said;
}

export class Draft {
  readonly id: string;
  /** The run as the command found it. */
  readonly before: RunRow;
  /** The command that makes a run sets it. Once the run has a row, setting it changes nothing. */
  project: string;
  /** Replace it, never change it in place. */
  record: RunRecord;
  head: RunHead | undefined;
  headHash: string;
  readonly events: NewEvent[] = [];
  /** For the ledger's `beforeCommit` observers. */
  readonly announcements: Announcement[] = [];
  /** Set by such an observer. */
  secrets: readonly SecretRow[] = [];
  retired: Attempt | undefined;
  private readonly writes: WriteChange[] = [];
  private readonly otherRows: Change['also'][number][] = [];
  private durable = false;

  constructor(
    private readonly cached: CachedRun,
    readonly now: number,
    /** The command has run before, and its commit was rejected. It must now check what it first assumed. */
    readonly isRerun = false,
  ) {
    this.before = cached.row;
    this.id = cached.row.id;
    this.project = cached.row.project;
    this.record = cached.row.record;
    this.head = cached.row.head;
    this.headHash = cached.row.headHash;
  }

  get fold(): Fold {
    return this.record.summary.fold;
  }

  get length(): number {
    return this.fold.nextSeq;
  }

  get cause(): Cause {
    return causeOf(this.record, this.now);
  }

  /** An event that was in the log when the command began. */
  event(seq: number): Promise<Recorded | undefined> {
    return this.cached.event(seq);
  }

  calls(): Promise<CallIndex> {
    return this.cached.calls();
  }

  update(fields: Partial<RunRecord>): void {
    this.record = { ...this.record, ...fields };
  }

  /** Refuses unless the guard lets `event` be the next one, at `seq`. */
  check(event: RunEvent, seq = this.length, schemaVersion = SCHEMA_VERSION): Envelope {
    const envelope = { run_id: this.id, seq, schema_version: schemaVersion, recorded_at: timestamp(this.now), event };
    const reason = violation(this.id, this.fold, envelope);
    if (reason) {
      const { openPolicy } = this.record;
      const isHeld = openPolicy === 'held';
      // A client that has swallowed the first refusal shows only this one, so it names what stands in the way.
      const write = this.fold.status === 'needs_reconciliation' && this.fold.open;
      const standing = isHeld ? 'is held, and has not been sent' : 'has no recorded outcome';
      const why = write ? ` The write at seq ${write.seq} ${standing}.` : '';
      const message = `Run ${this.id} cannot take this event: ${reason}.${why}`;
      throw new Refusal('divergence', message, isHeld ? { cause: 'held' } : undefined);
    }
    return envelope;
  }

  /** The payload's keys must be in stored order. */
  append(event: RunEvent, given: EventNote, seq?: number, schemaVersion?: number, sharing?: Sharing): void {
    const note = sharing || given.sharable ? { ...given, sharable: sharing && (true as const) } : given;
    const envelope = this.check(event, seq, schemaVersion);
    const text = printJson(envelope);
    const summary = summarize(this.record.summary, envelope, note);
    this.update({ summary });
    if (isHead(event)) this.head = readHead(this.id, event);
    this.headHash = chainHash(this.headHash, this.id, envelope.seq, text);
    this.events.push({
      seq: envelope.seq,
      row: summary.rows - 1,
      kind: event.kind,
      note,
      hash: this.headHash,
      ...(sharing ? storedPrompt(text, sharing) : { envelope: text }),
    });
    this.cached.add({ envelope, note }, text.length);
  }

  /** Adds a row to the table of writes, or sets these columns of one. With `nth`, the commit takes that place for it. */
  saveWrite(change: WriteChange): void {
    this.writes.push(change);
  }

  /** Writes other rows in the same commit. They are written even if the command then refuses, unless it appended. */
  also(write: (tx: Transaction) => Promise<unknown>): void {
    this.otherRows.push(write);
  }

  announce(announcement: Announcement): void {
    this.announcements.push(announcement);
  }

  /** Gives a function that takes back every change from here on. That fails, and gives false, once an event has been appended. */
  savepoint(): () => boolean {
    const { record, retired } = this;
    const [events, otherRows, announcements] = [this.events.length, this.otherRows.length, this.announcements.length];
    const writes = this.writes.length;
    return () => {
      if (this.events.length > events) return false;
      Object.assign(this, { record, retired });
      [this.otherRows.length, this.announcements.length, this.writes.length] = [otherRows, announcements, writes];
      return true;
    };
  }

  /** Call it before a query whose answer this draft's own events would change. It makes a batch of steps commit them first. */
  requireCommitted(): void {
    if (this.events.length > 0) throw new Error(`run ${this.id} has events that are not committed`);
  }

  /** Do not answer until the record is on disk, which also proves that this server's view of the run is current. */
  mustCommit(): void {
    this.durable = true;
  }

  /** Whether the answer has to wait for a commit. Otherwise a changed record is written a moment later. */
  get needsCommit(): boolean {
    const moved = this.record !== this.before.record && this.cause !== this.before.cause;
    return this.durable || this.events.length > 0 || this.otherRows.length > 0 || this.writes.length > 0 || moved;
  }

  toChange(): Change {
    const { before, id, head, headHash, record, events, now } = this;
    const startedAt = before.record.summary.fold.nextSeq === 0 ? now : before.startedAt;
    const lastAt = events.length > 0 || before.version === 0 ? now : before.lastAt;
    const project = before.version === 0 ? this.project : before.project;
    const run = {
      id,
      project,
      version: before.version + 1,
      cause: this.cause,
      headHash,
      startedAt,
      lastAt,
      head,
      record,
    };
    const { retired, secrets } = this;
    const writes = new Map<string, WriteChange>();
    for (const change of this.writes) writes.set(placeKey(change), { ...writes.get(placeKey(change)), ...change });
    return { run, events, retired, secrets, writes: [...writes.values()], also: this.otherRows };
  }
}
