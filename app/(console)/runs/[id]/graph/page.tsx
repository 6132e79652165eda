import type { ReactNode } from 'react';
import { prefetchRun, type RunPageProps, titleOfRun } from '@/app/(console)/runs/[id]/prefetch-run';
import { withPrefetched } from '@/app/prefetch';
import { GraphPage } from '@/components/runs/graph/graph-page';

export const generateMetadata = titleOfRun('Graph of ');

/** The graph itself is not prefetched: a long run's analysis would hold back the whole page. */
export default async function RunGraphPage(props: RunPageProps): Promise<ReactNode> {
  const { id } = await prefetchRun(props);
  return withPrefetched(<GraphPage id={id} />);
}
