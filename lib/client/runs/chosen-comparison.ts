import type { inferParserType } from 'nuqs/server';
import { runPaths } from '@/lib/api/addresses';
import type { Readable } from '@/lib/api/client';
import type { BranchList, PathComparison } from '@/lib/api/runs/forks';
import type { forksParams } from './run-params';

export interface ChosenComparison {
  /** Of the `/api` answer. */
  path: Readable<PathComparison>;
  left: string;
  right: string;
  /** Set when a branch is shown beside the path that it left. */
  start?: number;
}

/** What the forks page shows: the two sides in its address, else its branch, else the first real divergence or branch, else a graph's fork. */
export function chosenComparison(
  id: string,
  { branch, left, right, from }: inferParserType<typeof forksParams>,
  { branches, kin }: BranchList,
): ChosenComparison | undefined {
  if (left !== null && right !== null) return { path: runPaths.compare(id, left, right, from), left, right };
  const start = branch ?? (branches.find(({ diverged }) => diverged) ?? branches[0])?.start;
  if (start === undefined && kin)
    return { path: runPaths.compare(id, kin.origin, kin.fork, from), left: kin.origin, right: kin.fork };
  return start === undefined
    ? undefined
    : { path: runPaths.fork(id, start, from), left: 'branch-1', right: `branch-${start}`, start };
}
