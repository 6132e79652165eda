import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { prefetchRun, type RunPageProps } from '@/app/(console)/runs/[id]/prefetch-run';
import { Prefetched } from '@/app/prefetch';
import { GraphPage } from '@/components/runs/graph/graph-page';

export async function generateMetadata(props: RunPageProps): Promise<Metadata> {
  const { run } = await prefetchRun(props);
  return { title: run && `Graph of ${run.name}` };
}

/** The graph itself is not prefetched: a long run's analysis would hold back the whole page. */
export default async function RunGraphPage(props: RunPageProps): Promise<ReactNode> {
  const { id } = await prefetchRun(props);
  return (
    <Prefetched>
      <GraphPage id={id} />
    </Prefetched>
  );
}
