import { createLoader } from 'nuqs/server';
import type { ReactNode } from 'react';
import { prefetchRun, type RunPageProps, titleOfRun } from '@/app/(console)/runs/[id]/prefetch-run';
import { prefetch, withPrefetched } from '@/app/prefetch';
import { Story } from '@/components/runs/story/story';
import { runPaths } from '@/lib/api/addresses';
import { storyParams } from '@/lib/client/runs/run-params';

export const generateMetadata = titleOfRun('Story of ');

export default async function StoryPage(props: RunPageProps): Promise<ReactNode> {
  const { id } = await prefetchRun(props);
  const { from, seq } = await createLoader(storyParams)(props.searchParams);
  await prefetch(runPaths.story(id, from, seq));
  return withPrefetched(<Story id={id} />);
}
