/** Works out how each earlier write stands to a new one, from the rows of the table of writes and the run's own calls. */
import type { Call, CallIndex } from '@/lib/domain/driving/calls';
import { isOfTurn, isUnclaimed, type Thread, type TurnCursor } from '@/lib/domain/driving/later-turns';
import type { EarlierWrite } from './ruling';
import type { PassTries, Write } from './write';

/** Where the attempt that asks for the new write stands. */
export interface Standpoint {
  calls: CallIndex;
  /** Only a conversation has turns. Any other run replays its whole log, and so has seen every write in it. */
  turn?: { thread: Thread; cursor: TurnCursor };
  /** The tool declares `idempotency_key`, which spans the run. */
  keyed: boolean;
  /** Drydock's SDK is asking, and not Salvor's client. */
  sdk: boolean;
  /** A digest of the model's id for the call, which only the SDK gives. */
  callId?: string;
  /** A digest of the calls that the model listed with it. */
  listed?: string;
}

export interface ComparedWrite extends EarlierWrite {
  row: Write;
  /** When its key was first used. */
  keyedAt: number;
}

/** Whether `earlier` is in a failed try of a loop pass that `later` is a new try of. */
export function isEarlierTry(earlier: PassTries = [], later: PassTries = []): boolean {
  for (const [depth, [id, nth]] of earlier.entries()) {
    const [laterId, laterNth = 0] = later[depth] ?? [];
    if (id !== laterId) return false;
    if (nth !== laterNth) return nth < laterNth;
  }
  return false;
}

function groupBy(rows: readonly Write[], keyOf: (row: Write) => string): (key: string) => Write[] {
  const groups = new Map<string, Write[]>();
  for (const row of rows) groups.get(keyOf(row))?.push(row) ?? groups.set(keyOf(row), [row]);
  return (key) => groups.get(key) ?? [];
}

type Relation = Pick<EarlierWrite, 'retried' | 'seen' | 'ofEarlierTurn' | 'failureStands'>;

/** `steps` are the calls of this run that made the write or were given a copy of it, and `tries` those under its key. */
function relationInThread({ thread, cursor }: NonNullable<Standpoint['turn']>, steps: Call[], tries: Call[]): Relation {
  const { seen } = thread.calls.usedThrough(cursor.last);
  const made = steps.find(({ copyOf }) => copyOf === undefined);
  const ownTry = tries.findLast(({ turn }) => turn === cursor.turn);
  const workedAround =
    ownTry !== undefined &&
    [...thread.calls.turn(cursor.turn).writes].some(([original, at]) => at > ownTry.seq && !seen.has(original));
  const wasSeen = steps.some(({ seq }) => seen.has(seq));
  // A person who wanted the SDK to try again could have said so. Their word is given to the agent before anything is sent.
  const calledFailed = ownTry?.by === 'operator' && ownTry.sdk !== undefined && !wasSeen;
  return {
    retried:
      [...steps, ...tries].some((call) => isOfTurn(thread, cursor, call)) ||
      (made !== undefined && (isUnclaimed(thread, made) || made.unsent === 'released')),
    seen: wasSeen,
    ofEarlierTurn: steps.length > 0,
    failureStands: (workedAround || calledFailed) && !ownTry?.retry,
  };
}

/** The call that this attempt is making again, if the model's id shows it to be one that paused or was told to try again. */
function resumedCall({ turn, callId }: Standpoint, callsOfIdentity: Call[]): Call | undefined {
  if (!turn || callId === undefined) return undefined;
  const last = callsOfIdentity.findLast((call) => call.turn === turn.cursor.turn && call.sdk?.callId === callId);
  return last?.retry ? last : undefined;
}

/** A write that has paused is made again by its own call, so a call with another id is not a try of it. */
function awaitsAnotherCall({ callId }: Standpoint, { call, retry, sdk }: Call): boolean {
  return call === 'write' && retry === true && callId !== undefined && (sdk?.callId ?? callId) !== callId;
}

/** Whether these steps are of a call that the model listed beside this one. A checkpoint may hold its result. */
function isListedBeside({ turn, listed, callId }: Standpoint, steps: Call[]): boolean {
  const together = steps.filter((step) => step.turn === turn?.cursor.turn && step.sdk?.listed === listed);
  return listed !== undefined && together.length > 0 && together.every(({ sdk }) => sdk?.callId !== callId);
}

/** Each earlier write that is not itself a copy, oldest first. */
export function compareWrites(write: Write, rows: readonly Write[], standpoint: Standpoint): ComparedWrite[] {
  const { calls, turn, keyed, sdk } = standpoint;
  const sorted = rows.toSorted((a, b) => a.at - b.at || a.seq - b.seq);
  const originals = sorted.filter(({ outcome }) => outcome !== 'copied');
  const keyOf = ({ key, runId, seq, identity }: Write): string => `${identity} ${key ?? `${runId}/${seq}`}`;
  const copiesOf = groupBy(
    sorted.filter(({ outcome }) => outcome === 'copied'),
    ({ copyRun, copySeq }) => `${copyRun}/${copySeq}`,
  );
  const triesUnder = groupBy(
    originals.filter(({ outcome }) => outcome !== 'held' && outcome !== 'refused' && outcome !== 'same'),
    keyOf,
  );
  const callsOf = (some: Write[]): Call[] =>
    some.flatMap((row) => (row.runId === write.runId && calls.at(row.seq)) || []);
  const isFailedPass = (row: Write): boolean => row.family === write.family && isEarlierTry(row.tries, write.tries);
  const resumed = resumedCall(standpoint, callsOf(sorted.filter(({ identity }) => identity === write.identity)));

  return originals.map((row): ComparedWrite => {
    const appearances = [row, ...copiesOf(`${row.runId}/${row.seq}`)];
    const tries = triesUnder(keyOf(row));
    const steps = callsOf(appearances);
    const sharesKey = write.sharedKey !== undefined && row.sharedKey === write.sharedKey;
    const sameIdentity = row.identity === write.identity;
    const sameKey = sharesKey || (keyed && sameIdentity && steps.length > 0);

    function relationInProgram(): Relation {
      const [call] = callsOf([row]);
      const toBeMadeAgain = call?.retry === true && call === calls.all.at(-1);
      const inFailedPass = appearances.some(isFailedPass);
      return {
        retried: inFailedPass || toBeMadeAgain,
        seen: !inFailedPass || appearances.some((one) => one.family === write.family && !isFailedPass(one)),
        // Salvor's protocol answers a declared key with its first failure, for good.
        failureStands: sameKey && !sdk && call?.outcome === 'failed' && !call.by && !call.retry,
      };
    }

    const relation = turn ? relationInThread(turn, steps, callsOf(tries)) : relationInProgram();
    // A checkpoint holds the results of the calls beside a resumed one, so the attempt has them without asking again.
    const besideResumed =
      resumed !== undefined && steps.some((step) => step.turn === resumed.turn) && !callsOf(tries).includes(resumed);
    const pausedBeside = turn && relation.seen && steps.some((step) => awaitsAnotherCall(standpoint, step));
    const doneBeside = row.outcome === 'done' && isListedBeside(standpoint, steps);
    // An identity that is not declared is the same in two families only if they share a lineage.
    const inOtherFamily = write.identifiedBy === 'input' && row.family !== write.family && steps.length === 0;
    return {
      ...relation,
      ...((besideResumed || pausedBeside || doneBeside) && { retried: false, seen: true }),
      ...(inOtherFamily && { ofEarlierTurn: true, seen: false }),
      failureStands: relation.failureStands && row.settledAt !== undefined && !row.disputed,
      row,
      outcome: row.outcome,
      at: row.at,
      keyedAt: (tries[0] ?? row).at,
      sameIdentity: sameIdentity || sharesKey,
      sameTerms: sameIdentity && row.terms === write.terms,
      toldApart:
        write.identifiedBy === 'fields' ||
        (row.subject !== undefined && write.subject !== undefined && row.subject !== write.subject),
      sameKey,
      triedAgain: tries.includes(row) && tries.at(-1) !== row,
      disputed: row.disputed,
      releasedAt: row.releasedAt,
    };
  });
}
