/** A run's later paths, and the steps that two paths share before they are set side by side. */
import type { PathComparison, PathItem, PathList } from '@/lib/api/runs/comparisons';
import { describePath } from '@/lib/domain/driving/paths';
import type { PathStart } from '@/lib/domain/log/event-note';
import { type PathStep, splitAt } from '@/lib/domain/runs/path-alignment';
import { existingRun, type Reader } from '@/lib/server/visibility/shown-events';
import { kinOf, sharedThrough } from './kin';
import { runMarks } from './marks';
import { namedPath, type Path, partingAt } from './paths';
import { sideBySide, stepsAt } from './side-by-side';
import { type ReadStep, readRows } from './steps';

const PATHS_PER_PAGE = 50;
const FORKS_LISTED = 50;
const SHARED_LISTED = 10;

function pathItem({ first: { seq, note, brief } }: ReadStep, path = note.path as PathStart): PathItem {
  const { at, of, turn } = path;
  return {
    ...describePath(path),
    start: seq,
    at,
    of,
    turn,
    attempt: note.attempt,
    startedAt: brief.at,
    question: brief.question,
  };
}

export async function listPaths(reader: Reader, runId: string, after: number): Promise<PathList> {
  const run = await existingRun(reader, runId);
  const paths = run.record.summary.laterPaths > 0 ? (await runMarks(reader, run)).paths : [];
  // A retry that diverged is listed once, by its divergence.
  const starts = paths.filter(({ seq }, at) => seq > after && paths[at + 1]?.path.within !== seq);
  const steps = await stepsAt(reader, run, starts.slice(0, PATHS_PER_PAGE));
  const relatives = await kinOf(reader, run, FORKS_LISTED);
  return {
    branches: steps.map((step) => pathItem(step)),
    more: starts.length > PATHS_PER_PAGE,
    kin: relatives[0],
    relatives,
  };
}

/** A later path beside the one that it left. */
export async function compareWithRecorded(
  reader: Reader,
  runId: string,
  seq: number,
  from: number,
): Promise<PathComparison> {
  const run = await existingRun(reader, runId);
  const {
    start,
    path,
    recorded,
    later,
    sharedRows: [first, before],
  } = await partingAt(reader, run, seq);
  const shared = await readRows(reader, run, Math.max(first, before - SHARED_LISTED), before);
  return {
    branch: (await stepsAt(reader, run, [{ seq: start }])).map((step) => pathItem(step, path))[0],
    shared: { count: before - first, last: shared.map(({ step }) => step) },
    ...(await sideBySide(reader, recorded, later, from)),
  };
}

/** Two paths of one run share the very same steps. Two runs share what one inherited from the other, or both from a third. */
async function splitShared(
  reader: Reader,
  left: Path,
  right: Path,
): Promise<[shared: PathStep[], left: PathStep[], right: PathStep[]]> {
  if (left.run.id !== right.run.id) {
    const through = await sharedThrough(reader, left.run, right.run);
    return [...splitAt(left.steps, through), splitAt(right.steps, through)[1]];
  }
  const parted = left.steps.findIndex(({ seq }, at) => seq !== right.steps[at]?.seq);
  const count = parted < 0 ? left.steps.length : parted;
  return [left.steps.slice(0, count), left.steps.slice(count), right.steps.slice(count)];
}

export async function comparePaths(
  reader: Reader,
  runId: string,
  names: { left: string; right: string; from: number },
): Promise<PathComparison> {
  const run = await existingRun(reader, runId);
  const [left, right] = [await namedPath(reader, run, names.left), await namedPath(reader, run, names.right)];
  const [shared, lefts, rights] = await splitShared(reader, left, right);
  const last = await stepsAt(reader, left.run, shared.slice(-SHARED_LISTED));
  return {
    shared: { count: shared.length, last: last.map(({ step }) => step) },
    ...(await sideBySide(reader, { ...left, steps: lefts }, { ...right, steps: rights }, names.from)),
  };
}
