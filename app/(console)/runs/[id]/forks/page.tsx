import { createLoader } from 'nuqs/server';
import type { ReactNode } from 'react';
import { prefetchRun, type RunPageProps, titleOfRun } from '@/app/(console)/runs/[id]/prefetch-run';
import { prefetch, withPrefetched } from '@/app/prefetch';
import { Paths } from '@/components/runs/paths/paths-page';
import { runPaths } from '@/lib/api/addresses';
import { chosenComparison } from '@/lib/client/runs/chosen-comparison';
import { comparisonParams } from '@/lib/client/runs/run-params';

export const generateMetadata = titleOfRun('Paths of ');

async function prefetchComparison(id: string, { searchParams }: RunPageProps): Promise<void> {
  const params = await createLoader(comparisonParams)(searchParams);
  const list = await prefetch(runPaths.pathList(id, params.after));
  const path = list && chosenComparison(id, params, list)?.path;
  const comparison = path ? await prefetch(path) : undefined;
  const { left, right } = comparison?.pairs.find(({ same }) => !same) ?? {};
  if (comparison && params.from === 0 && left && right)
    await prefetch(runPaths.diff(comparison.left.run.id, left.seq, comparison.right.run.id, right.seq));
}

export default async function PathsPage(props: RunPageProps): Promise<ReactNode> {
  const { id, run } = await prefetchRun(props);
  if (run) await prefetchComparison(id, props);
  return withPrefetched(<Paths id={id} />);
}
