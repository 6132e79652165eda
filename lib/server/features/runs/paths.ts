/** The steps of a path, an attempt or a whole run, in order. Only notes are read, so payloads do not add to the cost. */
import { type Attempt, markerOf } from '@/lib/domain/driving/attempts';
import { describePath } from '@/lib/domain/driving/paths';
import { partingOf } from '@/lib/domain/driving/retrace';
import type { PathStart } from '@/lib/domain/log/event-note';
import { Refusal } from '@/lib/domain/refusal';
import { inBranchOrder, type NotedEvent, type PathStep, pathSteps } from '@/lib/domain/runs/path-alignment';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { maskFor } from '@/lib/server/visibility/payloads';
import { existingRun, lengthOf, type Reader, shownName } from '@/lib/server/visibility/shown-events';
import { readAttempts } from './attempts';
import { runMarks } from './marks';
import { EVENTS_PER_READ, rowsOf } from './steps';

export interface Path {
  run: RunRow;
  title: string;
  steps: PathStep[];
}

const BRANCH_INDEX = `case when kind like 'MapIteration%' then substring(envelope from '"index":(\\d{1,9})')::int end`;

async function stepsBetween({ database }: Reader, run: RunRow, seq: number, end: number): Promise<PathStep[]> {
  const events: NotedEvent[] = [];
  for (let from = seq; from < end; from += EVENTS_PER_READ) {
    const rows = await database.query<[number, number, string, string, number | null]>(
      `select seq, "row", kind, note, ${BRANCH_INDEX} from events where run_id = $1 and seq >= $2 and seq < $3 order by seq`,
      [run.id, from, Math.min(from + EVENTS_PER_READ, end)],
    );
    events.push(
      ...rows.map(([seq, row, kind, note, index]) => ({
        seq,
        row,
        kind,
        note: JSON.parse(note),
        index: index ?? undefined,
      })),
    );
  }
  return inBranchOrder(pathSteps(events).filter(({ note }) => note.closes === undefined));
}

function titleOf({ record: { summary } }: RunRow, seq: number, first: PathStep | undefined): string {
  if (first?.note.path) {
    const { title, diverged } = describePath(first.note.path);
    return diverged && first.note.attempt ? `Attempt ${first.note.attempt}` : title;
  }
  if (seq > (summary.firstPathEnd ?? seq)) return 'An earlier path';
  return summary.thread ? 'Turn 1' : 'First path';
}

/** From `seq` until the next path starts. A retry that diverges is still one path. */
async function pathFrom(reader: Reader, run: RunRow, seq: number): Promise<Path> {
  const { paths } = await runMarks(reader, run);
  const next = paths.find((start) => start.seq > seq && start.path.within === undefined);
  const steps = await stepsBetween(reader, run, seq, next?.seq ?? lengthOf(run));
  return { run, title: titleOf(run, seq, steps[0]), steps };
}

async function pathStartingAt(reader: Reader, run: RunRow, start: number): Promise<PathStart> {
  const path = (await runMarks(reader, run)).paths.find(({ seq }) => seq === start)?.path;
  if (!path) throw new Refusal('not_found', `No path starts at step ${start}.`);
  return path;
}

/** Where the path starts that this one asks again or differs from. Older notes say only which turn it is of. */
async function counterpartOf(
  reader: Reader,
  run: RunRow,
  start: number,
  { of, kind, turn }: PathStart,
): Promise<number> {
  if (of !== undefined || turn === 1 || kind === 'diverged') return of ?? 1;
  return (await runMarks(reader, run)).paths.find(({ seq, path }) => seq < start && path.turn === turn)?.seq ?? 1;
}

/** A later path and the recorded one that it left, each from where they part. */
export interface Parting {
  /** The later path's first step there, and what it is called. */
  start: number;
  path: PathStart;
  recorded: Path;
  later: Path;
  /** The rows of the recorded path that come before. */
  sharedRows: [from: number, before: number];
}

const callsOf = ({ steps }: Path): Parameters<typeof partingOf>[0] =>
  steps.flatMap(({ seq, note, ended }) => (note.call ? { ...note, seq, retry: ended?.retry } : []));

/** The divergence of a retried turn, as it was noted or else as its calls show it. */
function divergenceIn(recorded: Path, retry: Path): [seq: number, PathStart] | undefined {
  const noted = retry.steps.find(({ note }) => note.path?.within !== undefined);
  return noted?.note.path ? [noted.seq, noted.note.path] : partingOf(callsOf(recorded), callsOf(retry));
}

export async function partingAt(reader: Reader, run: RunRow, seq: number): Promise<Parting> {
  const begins = (await pathStartingAt(reader, run, seq)).within ?? seq;
  const named = await pathStartingAt(reader, run, begins);
  const of = await counterpartOf(reader, run, begins, named);
  const [recorded, later] = [await pathFrom(reader, run, of > 1 ? of : named.at), await pathFrom(reader, run, begins)];
  const whole: [number, PathStart] = [begins, of > 1 ? { ...named, of, at: of } : named];
  const [start, path] = (named.kind === 'repeated' && divergenceIn(recorded, later)) || whole;
  const rows = await rowsOf(reader, run.id, [of, path.at]);
  const attempt = later.steps[0]?.note.attempt;
  return {
    start,
    path,
    recorded: { ...recorded, steps: recorded.steps.filter((step) => step.seq >= path.at) },
    later: {
      run,
      title: start > begins && attempt ? `Attempt ${attempt}` : later.title,
      steps: later.steps.filter((step) => step.seq >= start),
    },
    sharedRows: [rows.get(of) ?? 1, rows.get(path.at) ?? 1],
  };
}

async function pathWithLeadIn(reader: Reader, run: RunRow, start: number): Promise<Path> {
  if (start === 1) return pathFrom(reader, run, start);
  const { at, within } = await pathStartingAt(reader, run, start);
  const path = await pathFrom(reader, run, start);
  const leadIn = await (within === undefined
    ? stepsBetween(reader, run, 1, at)
    : stepsBetween(reader, run, within, start));
  return { ...path, steps: [...leadIn, ...path.steps] };
}

async function attemptPath(reader: Reader, run: RunRow, number: number): Promise<Path> {
  const attempts = await readAttempts(reader, run, [number, number + 1]);
  const attempt: Attempt | undefined = attempts.get(number);
  if (!attempt) throw new Refusal('not_found', `This run has no attempt ${number}.`);
  const replayedTo = (attempt.replayed.at(-1)?.[1] ?? 0) + 1;
  const own = Math.max(replayedTo, attempt.pickedUp ?? attempt.from);
  const steps = [
    ...(await stepsBetween(reader, run, 1, replayedTo)),
    ...(await stepsBetween(reader, run, own, attempts.get(number + 1)?.from ?? lengthOf(run))),
  ];
  return { run, title: `Attempt ${number}`, steps: steps.filter(({ seq, note }) => markerOf(attempt, seq, note)) };
}

/** `name` is as `compareQuery` describes it. */
export async function namedPath(reader: Reader, run: RunRow, name: string): Promise<Path> {
  const [, kind, number] = /^(branch|attempt)-(\d+)$/.exec(name) ?? [];
  if (kind) return (kind === 'branch' ? pathWithLeadIn : attemptPath)(reader, run, Number(number));
  const whole = await existingRun(reader, name);
  const title = shownName(await maskFor(reader, name), whole);
  return { run: whole, title, steps: await stepsBetween(reader, whole, 1, lengthOf(whole)) };
}
