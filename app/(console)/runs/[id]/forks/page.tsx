import type { Metadata } from 'next';
import { createLoader } from 'nuqs/server';
import type { ReactNode } from 'react';
import { prefetchRun, type RunPageProps } from '@/app/(console)/runs/[id]/prefetch-run';
import { Prefetched, prefetch } from '@/app/prefetch';
import { Forks } from '@/components/forks/forks';
import type { BranchList, Fork } from '@/lib/api/forks';
import { runPaths } from '@/lib/api/run-paths';
import { openingBranch } from '@/lib/client/opening-branch';
import { forksParams } from '@/lib/client/run-params';

export async function generateMetadata(props: RunPageProps): Promise<Metadata> {
  const { run } = await prefetchRun(props);
  return { title: run && `Forks of ${run.name}` };
}

async function prefetchFork(id: string, { searchParams }: RunPageProps): Promise<void> {
  const { branch, after, from } = await createLoader(forksParams)(searchParams);
  const list = await prefetch<BranchList>(runPaths.branches(id, after));
  const start = branch ?? (list && openingBranch(list));
  if (start === undefined) return;
  const first = (await prefetch<Fork>(runPaths.fork(id, start, from)))?.pairs[0];
  if (from === 0 && first?.left && first.right) await prefetch(runPaths.diff(id, first.left.seq, id, first.right.seq));
}

export default async function ForksPage(props: RunPageProps): Promise<ReactNode> {
  const { id, run } = await prefetchRun(props);
  if (run?.branches) await prefetchFork(id, props);
  return (
    <Prefetched>
      <Forks id={id} />
    </Prefetched>
  );
}
