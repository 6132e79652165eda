import { createLoader } from 'nuqs/server';
import type { ReactNode } from 'react';
import { prefetchRun, type RunPageProps, titleOfRun } from '@/app/(console)/runs/[id]/prefetch-run';
import { prefetch, withPrefetched } from '@/app/prefetch';
import { Forks } from '@/components/runs/forks/forks';
import { runPaths } from '@/lib/api/addresses';
import { chosenComparison } from '@/lib/client/runs/chosen-comparison';
import { forksParams } from '@/lib/client/runs/run-params';

export const generateMetadata = titleOfRun('Forks of ');

async function prefetchFork(id: string, { searchParams }: RunPageProps): Promise<void> {
  const params = await createLoader(forksParams)(searchParams);
  const list = await prefetch(runPaths.branches(id, params.after));
  const path = list && chosenComparison(id, params, list)?.path;
  const fork = path ? await prefetch(path) : undefined;
  const { left, right } = fork?.pairs.find(({ same }) => !same) ?? {};
  if (fork && params.from === 0 && left && right)
    await prefetch(runPaths.diff(fork.left.run.id, left.seq, fork.right.run.id, right.seq));
}

export default async function ForksPage(props: RunPageProps): Promise<ReactNode> {
  const { id, run } = await prefetchRun(props);
  if (run) await prefetchFork(id, props);
  return withPrefetched(<Forks id={id} />);
}
