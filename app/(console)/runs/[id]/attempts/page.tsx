import { createLoader } from 'nuqs/server';
import type { ReactNode } from 'react';
import { prefetchRun, type RunPageProps, titleOfRun } from '@/app/(console)/runs/[id]/prefetch-run';
import { prefetch, withPrefetched } from '@/app/prefetch';
import { Attempts } from '@/components/runs/attempts/attempts';
import { runPaths } from '@/lib/api/addresses';
import { gridParams } from '@/lib/client/runs/run-params';

export const generateMetadata = titleOfRun('Attempts of ');

export default async function AttemptsPage(props: RunPageProps): Promise<ReactNode> {
  const { id } = await prefetchRun(props);
  const { from, attempt } = await createLoader(gridParams)(props.searchParams);
  await prefetch(runPaths.grid(id, from, attempt));
  return withPrefetched(<Attempts id={id} />);
}
