/** A run's branches, and one of them beside the path that it left. Only the steps on the page have their payloads read. */
import type { BranchItem, BranchList, Fork, ForkSide, StepPair } from '@/lib/api/forks';
import { PAIRS_PER_PAGE } from '@/lib/api/run-paths';
import { type Branch, describeBranch } from '@/lib/domain/branches';
import { changesThings } from '@/lib/domain/calls';
import { alignPaths, type NotedEvent, type PathStep, pathSteps } from '@/lib/domain/fork-alignment';
import { Refusal } from '@/lib/domain/refusal';
import { placeKey } from '@/lib/server/ledger/read-log';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { existingRun, lengthOf, type Reader } from './shown-events';
import { type ReadStep, readRows, readStepsAt } from './steps';

const BRANCHES_PER_PAGE = 50;
const WRITES_LISTED = 5;
const SHARED_LISTED = 10;
/** Of one read. Appends get their turn between reads. */
const EVENTS_PER_READ = 5000;

/** Where the next `count` branches after `seq` start. A note holds no payload, so its text can be searched. */
async function branchStarts({ database }: Reader, run: RunRow, seq: number, count: number): Promise<number[]> {
  const starts: number[] = [];
  const length = lengthOf(run);
  for (
    let from = Math.max(seq + 1, run.record.summary.firstBranch ?? length);
    from < length && starts.length < count;
    from += EVENTS_PER_READ
  ) {
    const found = await database.query<[number]>(
      `select seq from events where run_id = $1 and seq >= $2 and seq < $3 and note like '%"branch":%' order by seq limit $4`,
      [run.id, from, Math.min(from + EVENTS_PER_READ, length), count - starts.length],
    );
    starts.push(...found.flat());
  }
  return starts;
}

/** The steps from `seq` until the next branch starts. */
async function pathFrom(reader: Reader, run: RunRow, seq: number): Promise<PathStep[]> {
  const [end = lengthOf(run)] = await branchStarts(reader, run, seq, 1);
  const events: NotedEvent[] = [];
  for (let from = seq; from < end; from += EVENTS_PER_READ) {
    const rows = await reader.database.query<[number, number, string, string]>(
      'select seq, "row", kind, note from events where run_id = $1 and seq >= $2 and seq < $3 order by seq',
      [run.id, from, Math.min(from + EVENTS_PER_READ, end)],
    );
    events.push(...rows.map(([seq, row, kind, note]) => ({ seq, row, kind, note: JSON.parse(note) })));
  }
  return pathSteps(events);
}

function branchItem({ first: { seq, note, brief } }: ReadStep): BranchItem {
  const branch = note.branch as Branch;
  return {
    ...describeBranch(branch),
    start: seq,
    at: branch.at,
    attempt: note.attempt,
    startedAt: brief.at,
    question: brief.question,
  };
}

export async function listBranches(reader: Reader, runId: string, after: number): Promise<BranchList> {
  const starts = await branchStarts(reader, await existingRun(reader, runId), after, BRANCHES_PER_PAGE + 1);
  const steps = await readStepsAt(
    reader,
    starts.slice(0, BRANCHES_PER_PAGE).map((seq) => ({ runId, seq })),
  );
  return { branches: [...steps.values()].map(branchItem), more: starts.length > BRANCHES_PER_PAGE };
}

const writesOf = (path: readonly PathStep[]): PathStep[] =>
  path.filter(({ note }) => note.call && changesThings(note.call));

function pathTitle({ record: { summary } }: RunRow, { seq, note }: PathStep): string {
  if (note.branch) {
    const { title, diverged } = describeBranch(note.branch);
    return diverged && note.attempt ? `Attempt ${note.attempt}` : title;
  }
  if (seq > (summary.firstBranch ?? seq)) return 'An earlier branch';
  return summary.thread ? 'Turn 1' : 'First path';
}

function toPair(left: ReadStep | undefined, right: ReadStep | undefined): StepPair {
  const substance = ({ first, result }: ReadStep): string => `${first.brief.substance} ${result?.brief.substance}`;
  return { left: left?.step, right: right?.step, same: !!left && !!right && substance(left) === substance(right) };
}

export async function compareFork(reader: Reader, runId: string, start: number, from: number): Promise<Fork> {
  const run = await existingRun(reader, runId);
  const right = await pathFrom(reader, run, start);
  const at = right[0]?.note.branch?.at;
  if (at === undefined) throw new Refusal('not_found', `No branch starts at step ${start}.`);
  const left = await pathFrom(reader, run, at);
  const aligned = alignPaths(left, right);
  const page = aligned.slice(from, from + PAIRS_PER_PAGE);

  const listed = (path: PathStep[]): PathStep[] => writesOf(path).slice(0, WRITES_LISTED);
  const shown = [
    left[0],
    right[0],
    ...listed(left),
    ...listed(right),
    ...page.flatMap((pair) => [pair.left, pair.right]),
  ];
  const steps = await readStepsAt(
    reader,
    shown.flatMap((step) => (step ? { runId, seq: step.seq } : [])),
  );
  const read = ({ seq }: PathStep): ReadStep => steps.get(placeKey({ runId, seq })) as ReadStep;
  const [leftFirst, rightFirst] = [left[0], right[0]] as [PathStep, PathStep];
  const side = (path: PathStep[], first: PathStep): ForkSide => ({
    title: pathTitle(run, first),
    question: read(first).first.brief.question,
    steps: path.length,
    writes: listed(path).map((step) => read(step).step),
    writeCount: writesOf(path).length,
  });

  const shared = await readRows(reader, run, Math.max(1, leftFirst.row - SHARED_LISTED), leftFirst.row);
  return {
    branch: branchItem(read(rightFirst)),
    shared: { count: leftFirst.row - 1, last: shared.map(({ step }) => step) },
    left: side(left, leftFirst),
    right: side(right, rightFirst),
    pairs: page.map((pair) => toPair(pair.left && read(pair.left), pair.right && read(pair.right))),
    pairCount: aligned.length,
  };
}
