/** One run of a source as parts that the ledger can commit. Its bytes are never printed again, so its hashes stay. */

import { causeOf } from '@/lib/domain/driving/run-state';
import { LIMITS } from '@/lib/domain/limits';
import { parseEnvelope } from '@/lib/domain/log/envelope';
import { type Envelope, failureOf } from '@/lib/domain/log/events';
import { isTerminal } from '@/lib/domain/log/fold';
import { violation } from '@/lib/domain/log/guard';
import { isRefusal } from '@/lib/domain/refusal';
import type { Write } from '@/lib/domain/writes/write';
import { JsonError, parseJson } from '@/lib/json/parse';
import type { Action } from '@/lib/server/ledger/actions/record-action';
import { CHAIN_START, chainHash } from '@/lib/server/ledger/chain';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { RunRow } from '@/lib/server/ledger/run-row';
import type { NewEvent } from '@/lib/server/ledger/statement';
import { storeTime } from '@/lib/server/platform/clock';
import { Rebuild } from './rebuild';
import type { Source, SourceRow } from './source';

/** Why one run cannot be imported. */
export class RunProblem extends Error {
  constructor(
    problem: string,
    readonly seq?: number,
  ) {
    super(problem);
  }
}

export interface Part {
  /** The run once these events are in. */
  run: RunRow;
  events: NewEvent[];
  /** Writes that a person settled, for the register. */
  settlements: Action[];
  /** The rows for the table of writes, by position. */
  writes: Map<number, Write>;
  bytes: number;
}

/** Small enough that an agent's append never waits long behind one. */
export const PART = { events: 500, bytes: 1_000_000 };

/** The rows with their hashes, checked against whatever chain the source has. */
export function* hashedRows(source: Source, id: string): Generator<SourceRow & { hash: string }> {
  let hash = CHAIN_START;
  let length = 0;
  for (const row of source.rowsOf(id)) {
    if (row.seq !== length) throw new RunProblem('this event is missing', length);
    if (row.oversized)
      throw new RunProblem(`the event is over the limit of ${LIMITS.importedEvent.bytes} bytes`, length);
    if (typeof row.envelope !== 'string' || row.envelope.includes('\n'))
      throw new RunProblem('the event is not one line of text', length);
    const linked = (row.prev_hash ?? hash) === hash;
    hash = chainHash(hash, id, length, row.envelope);
    if (source.chained && (!linked || row.row_hash !== hash))
      throw new RunProblem('the event does not match its hash', length);
    yield { ...row, hash };
    length++;
  }
  const head = source.headOf(id);
  if (!source.chained || (head?.chain_len === length && head.head_hash === hash)) return;
  if (head && head.chain_len > length) throw new RunProblem('this event is missing', length);
  throw new RunProblem('the chain does not end at its recorded head', Math.max(0, length - 1));
}

function parsed({ envelope, seq }: SourceRow): Envelope {
  try {
    // Stored text is read with no bounds, and a short event cannot be past them.
    if (envelope.length > LIMITS.importedEvent.values) parseJson(envelope, undefined, LIMITS.importedEvent.values);
    const read = parseEnvelope(envelope);
    if (read.seq !== seq) throw new RunProblem(`the event names seq ${read.seq}`, seq);
    return read;
  } catch (error) {
    throw error instanceof JsonError || isRefusal(error)
      ? new RunProblem(`the event cannot be read: ${error.message}`, seq)
      : error;
  }
}

function settlementOf({ run_id, recorded_at, event }: Envelope, { intent, summary }: Rebuild): Action | undefined {
  if (intent?.kind !== 'ToolCallRequested' || intent.payload.effect === 'read') return undefined;
  const { seq, tool } = intent.payload;
  const action = (detail: object): Action => ({
    action: 'import.settlement',
    runId: run_id,
    seq,
    detail: { tool, settled_at: recorded_at, ...detail },
  });
  if (event.kind === 'ToolCallCompleted' && event.payload.settled_by) {
    const verdict = failureOf(event.payload.output) === undefined ? 'went_through' : 'did_not_happen';
    return action({ verdict, caller: event.payload.settled_caller });
  }
  if (event.kind !== 'RunAbandoned' || summary.fold.open?.seq !== seq) return undefined;
  return action({ verdict: 'abandoned', caller: event.payload.caller, reason: event.payload.reason });
}

/** The events that `held` lacks. A part never ends inside a call, so an interrupted import parks nothing. */
export function* readParts(services: Kernel, source: Source, held: RunRow): Generator<Part> {
  const { id } = held;
  const now = storeTime();
  const rebuild = new Rebuild(services, held.project);
  const rows = hashedRows(source, id);
  const readNext = (): (SourceRow & { hash: string; read: Envelope }) | undefined => {
    const { value } = rows.next();
    return value && { ...value, read: parsed(value) };
  };
  let part: Omit<Part, 'run'> = { events: [], settlements: [], writes: new Map(), bytes: 0 };
  let { version } = held;
  let first: string | undefined;

  for (let row = readNext(); row; ) {
    const { seq, hash, envelope, read } = row;
    const { fold } = rebuild.summary;
    // A kind that this version does not know may be legal anywhere before the end.
    const excused = read.event.kind === 'Unknown' && !isTerminal(fold.status);
    const reason = violation(id, excused ? { ...fold, open: undefined } : fold, read);
    if (reason) throw new RunProblem(reason, seq);
    row = readNext();
    const note = rebuild.add(read, row?.read);
    first ??= read.recorded_at;
    if (seq < held.record.summary.fold.nextSeq) continue;

    part.events.push({ seq, row: rebuild.summary.rows - 1, kind: read.event.kind, note, hash, envelope });
    part.bytes += envelope.length;
    const settlement = settlementOf(read, rebuild);
    if (settlement) part.settlements.push(settlement);
    for (const write of rebuild.changedWrites) part.writes.set(write.seq, write);
    const full = part.events.length >= PART.events || part.bytes >= PART.bytes;
    if (row && (!full || rebuild.summary.fold.open)) continue;

    const importedTimes: [string, string] = [first, read.recorded_at];
    const [startedAt, lastAt] = [Date.parse(first), Date.parse(read.recorded_at)];
    const record = { ...held.record, ...rebuild.record(source.mayHoldWrites), importedAt: now, importedTimes };
    const cause = causeOf(record, now);
    yield {
      ...part,
      run: {
        id,
        project: held.project,
        version: ++version,
        cause,
        headHash: hash,
        startedAt,
        lastAt,
        head: rebuild.head,
        record,
      },
    };
    part = { events: [], settlements: [], writes: new Map(), bytes: 0 };
  }
}
