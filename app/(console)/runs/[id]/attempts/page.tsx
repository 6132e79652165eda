import type { Metadata } from 'next';
import { createLoader } from 'nuqs/server';
import type { ReactNode } from 'react';
import { prefetchRun, type RunPageProps } from '@/app/(console)/runs/[id]/prefetch-run';
import { Prefetched, prefetch } from '@/app/prefetch';
import { Attempts } from '@/components/runs/attempts/attempts';
import { runPaths } from '@/lib/api/addresses';
import { gridParams } from '@/lib/client/runs/run-params';

export async function generateMetadata(props: RunPageProps): Promise<Metadata> {
  const { run } = await prefetchRun(props);
  return { title: run && `Attempts of ${run.name}` };
}

export default async function AttemptsPage(props: RunPageProps): Promise<ReactNode> {
  const { id } = await prefetchRun(props);
  const { from, attempt } = await createLoader(gridParams)(props.searchParams);
  await prefetch(runPaths.grid(id, from, attempt));
  return (
    <Prefetched>
      <Attempts id={id} />
    </Prefetched>
  );
}
