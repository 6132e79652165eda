/** Two paths in line, with what each changed. Payloads are read for the page, and up to the first difference. */

import type { PathComparison, PathSide, StepPair } from '@/lib/api/runs/comparisons';
import { PAIRS_PER_PAGE } from '@/lib/api/runs/paging';
import { changesThings } from '@/lib/domain/driving/calls';
import { CAUSES } from '@/lib/domain/driving/causes';
import { causeOf } from '@/lib/domain/driving/run-state';
import { alignPaths, type PathStep } from '@/lib/domain/runs/path-alignment';
import type { Pair } from '@/lib/json/align';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { storeTime } from '@/lib/server/platform/clock';
import type { Reader } from '@/lib/server/visibility/shown-events';
import { branchWrites, laneSubstance, withLanes } from './lanes';
import type { Path } from './paths';
import { type ReadStep, readStepsAt } from './steps';

const WRITES_LISTED = 5;
/** In looking for the first difference: the pairs of one read after the first, and of all the reads. */
const SEARCHED = { read: 250, most: 2500 };

/** In the order asked for. */
export async function stepsAt(reader: Reader, run: RunRow, steps: readonly { seq: number }[]): Promise<ReadStep[]> {
  const places = steps.map(({ seq }) => ({ runId: run.id, seq }));
  return withLanes(reader, run, [...(await readStepsAt(reader, places)).values()]);
}

const substance = ({ step, first, result }: ReadStep): string =>
  JSON.stringify([first.brief.substance, result?.brief.substance, laneSubstance(step.lane)]);

async function readPairs(reader: Reader, runs: Required<Pair<RunRow>>, pairs: Pair<PathStep>[]): Promise<StepPair[]> {
  async function readSide(side: 'left' | 'right'): Promise<Map<number | undefined, ReadStep>> {
    const read = await stepsAt(
      reader,
      runs[side],
      pairs.flatMap((pair) => pair[side] ?? []),
    );
    return new Map(read.map((item) => [item.step.seq, item]));
  }
  const [lefts, rights] = [await readSide('left'), await readSide('right')];
  return pairs.map((pair) => {
    const [left, right] = [lefts.get(pair.left?.seq), rights.get(pair.right?.seq)];
    return { left: left?.step, right: right?.step, same: !!left && !!right && substance(left) === substance(right) };
  });
}

async function sideOf(reader: Reader, { run, title, steps }: Path): Promise<PathSide> {
  const inBranches = await branchWrites(reader, run);
  const writers = steps.flatMap(({ seq, note, ended }) => {
    if (!note.call || !changesThings(note.call))
      return inBranches.has(seq) ? { seq, writes: 0, copies: 0, ...inBranches.get(seq) } : [];
    const copies = Number(note.copyOf !== undefined);
    return { seq, writes: ended?.unsent ? 0 : 1 - copies, copies };
  });
  const listed = writers.toSorted((a, b) => Math.sign(b.writes) - Math.sign(a.writes)).slice(0, WRITES_LISTED);
  return {
    run: { id: run.id, state: CAUSES[causeOf(run.record, storeTime())].state },
    title,
    question: (await stepsAt(reader, run, steps.slice(0, 1)))[0]?.first.brief.question,
    steps: steps.length,
    copiedSteps: steps.filter(({ note }) => note.copyOf !== undefined).length,
    writes: (await stepsAt(reader, run, listed)).map(({ step }) => step),
    unlisted: writers.length - listed.length,
    writeCount: writers.reduce((sum, { writes }) => sum + writes, 0),
    copyCount: writers.reduce((sum, { copies }) => sum + copies, 0),
  };
}

export async function sideBySide(
  reader: Reader,
  left: Path,
  right: Path,
  from: number,
): Promise<Omit<PathComparison, 'shared'>> {
  const aligned = alignPaths(left.steps, right.steps);
  const read = (first: number, count: number): Promise<StepPair[]> =>
    readPairs(reader, { left: left.run, right: right.run }, aligned.slice(first, first + count));
  const pairs = await read(from, PAIRS_PER_PAGE);

  const alike = { count: 0, thenDiffers: false };
  while (!alike.thenDiffers && alike.count < Math.min(aligned.length, SEARCHED.most)) {
    const next =
      alike.count === from ? pairs : await read(alike.count, alike.count === 0 ? PAIRS_PER_PAGE : SEARCHED.read);
    const at = next.findIndex(({ same }) => !same);
    alike.thenDiffers = at >= 0;
    alike.count += at < 0 ? next.length : at;
  }
  return {
    left: await sideOf(reader, left),
    right: await sideOf(reader, right),
    pairs,
    pairCount: aligned.length,
    alike,
  };
}
