import type { BranchList } from '@/lib/api/forks';

/** The branch that the forks page opens on: the first real divergence, if there is one. */
export function openingBranch({ branches }: BranchList): number | undefined {
  return (branches.find(({ diverged }) => diverged) ?? branches[0])?.start;
}
