/** A run's later paths, and any two side by side. Only the steps on the page have their payloads read. */
import type { PathComparison, PathItem, PathList, PathSide, StepPair } from '@/lib/api/runs/comparisons';
import { PAIRS_PER_PAGE } from '@/lib/api/runs/paging';
import { changesThings } from '@/lib/domain/driving/calls';
import { CAUSES } from '@/lib/domain/driving/causes';
import { describePath } from '@/lib/domain/driving/paths';
import { causeOf } from '@/lib/domain/driving/run-state';
import type { PathStart } from '@/lib/domain/log/event-note';
import { alignPaths, type PathStep } from '@/lib/domain/runs/path-alignment';
import { placeKey } from '@/lib/server/ledger/place';
import { existingRun, type Reader } from '@/lib/server/visibility/shown-events';
import { kinOf } from './kin';
import { namedPath, type Path, partingPoint, pathFrom, pathStarts } from './paths';
import { type ReadStep, readRows, readStepsAt } from './steps';

const PATHS_PER_PAGE = 50;
const WRITES_LISTED = 5;
const SHARED_LISTED = 10;

function pathItem({ first: { seq, note, brief } }: ReadStep): PathItem {
  const path = note.path as PathStart;
  const { at, turn } = path;
  return {
    ...describePath(path),
    start: seq,
    at,
    turn,
    attempt: note.attempt,
    startedAt: brief.at,
    question: brief.question,
  };
}

async function stepsAt(reader: Reader, runId: string, seqs: readonly number[]): Promise<ReadStep[]> {
  return [
    ...(
      await readStepsAt(
        reader,
        seqs.map((seq) => ({ runId, seq })),
      )
    ).values(),
  ];
}

export async function listPaths(reader: Reader, runId: string, after: number): Promise<PathList> {
  const run = await existingRun(reader, runId);
  const starts = await pathStarts(reader, run, after, PATHS_PER_PAGE + 1);
  const steps = await stepsAt(reader, runId, starts.slice(0, PATHS_PER_PAGE));
  return { branches: steps.map(pathItem), more: starts.length > PATHS_PER_PAGE, kin: (await kinOf(reader, run))[0] };
}

function toPair(left: ReadStep | undefined, right: ReadStep | undefined): StepPair {
  const substance = ({ first, result }: ReadStep): string => `${first.brief.substance} ${result?.brief.substance}`;
  return { left: left?.step, right: right?.step, same: !!left && !!right && substance(left) === substance(right) };
}

/** A side, and how to look up its steps on this page. */
async function readSide(
  reader: Reader,
  { run, title, steps }: Path,
  onPage: (PathStep | undefined)[],
): Promise<[PathSide, (step?: PathStep) => ReadStep | undefined]> {
  const writes = steps.filter(({ note }) => note.call && changesThings(note.call));
  const listed = writes.slice(0, WRITES_LISTED);
  const read = await readStepsAt(
    reader,
    [steps[0], ...listed, ...onPage].flatMap((step) => (step ? { runId: run.id, seq: step.seq } : [])),
  );
  const find = (step?: PathStep): ReadStep | undefined => step && read.get(placeKey({ runId: run.id, seq: step.seq }));
  const side = {
    run: { id: run.id, state: CAUSES[causeOf(run.record, Date.now())].state },
    title,
    question: find(steps[0])?.first.brief.question,
    steps: steps.length,
    writes: listed.flatMap((step) => find(step)?.step ?? []),
    writeCount: writes.length,
  };
  return [side, find];
}

async function sideBySide(
  reader: Reader,
  one: Path,
  other: Path,
  from: number,
): Promise<Omit<PathComparison, 'shared'>> {
  const aligned = alignPaths(one.steps, other.steps);
  const page = aligned.slice(from, from + PAIRS_PER_PAGE);
  const [left, readLeft] = await readSide(
    reader,
    one,
    page.map((pair) => pair.left),
  );
  const [right, readRight] = await readSide(
    reader,
    other,
    page.map((pair) => pair.right),
  );
  return {
    left,
    right,
    pairs: page.map((pair) => toPair(readLeft(pair.left), readRight(pair.right))),
    pairCount: aligned.length,
  };
}

/** A later path beside the one that it left. */
export async function compareWithRecorded(
  reader: Reader,
  runId: string,
  start: number,
  from: number,
): Promise<PathComparison> {
  const run = await existingRun(reader, runId);
  const right = await pathFrom(reader, run, start);
  const left = await pathFrom(reader, run, partingPoint(right, start));
  const row = left.steps[0]?.row ?? 1;
  const shared = await readRows(reader, run, Math.max(1, row - SHARED_LISTED), row);
  return {
    branch: (await stepsAt(reader, runId, [start])).map(pathItem)[0],
    shared: { count: row - 1, last: shared.map(({ step }) => step) },
    ...(await sideBySide(reader, left, right, from)),
  };
}

export async function comparePaths(
  reader: Reader,
  runId: string,
  names: { left: string; right: string; from: number },
): Promise<PathComparison> {
  const run = await existingRun(reader, runId);
  const [left, right] = [await namedPath(reader, run, names.left), await namedPath(reader, run, names.right)];
  const parted = left.steps.findIndex(({ seq }, at) => left.run.id !== right.run.id || seq !== right.steps[at]?.seq);
  const count = parted < 0 ? left.steps.length : parted;
  const last = left.steps.slice(Math.max(0, count - SHARED_LISTED), count).map(({ seq }) => seq);
  const rest = (path: Path): Path => ({ ...path, steps: path.steps.slice(count) });
  return {
    shared: { count, last: (await stepsAt(reader, left.run.id, last)).map(({ step }) => step) },
    ...(await sideBySide(reader, rest(left), rest(right), names.from)),
  };
}
