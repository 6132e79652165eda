import type { inferParserType } from 'nuqs/server';
import { runPaths } from '@/lib/api/addresses';
import type { Readable } from '@/lib/api/client';
import type { PathComparison, PathList } from '@/lib/api/runs/comparisons';
import type { comparisonParams } from './run-params';

export interface ChosenComparison {
  /** Of the `/api` answer. */
  path: Readable<PathComparison>;
  left: string;
  right: string;
  /** Set when a path is shown beside the one that it left. */
  start?: number;
}

/** What the paths page shows: the two sides in its address, else its path, else the first divergence or later path, else a fork. */
export function chosenComparison(
  id: string,
  { branch, left, right, from }: inferParserType<typeof comparisonParams>,
  { branches, kin }: PathList,
): ChosenComparison | undefined {
  if (left !== null && right !== null) return { path: runPaths.compare(id, left, right, from), left, right };
  const start = branch ?? (branches.find(({ diverged }) => diverged) ?? branches[0])?.start;
  if (start === undefined && kin)
    return { path: runPaths.compare(id, kin.origin, kin.fork, from), left: kin.origin, right: kin.fork };
  return start === undefined
    ? undefined
    : { path: runPaths.laterPath(id, start, from), left: 'branch-1', right: `branch-${start}`, start };
}
