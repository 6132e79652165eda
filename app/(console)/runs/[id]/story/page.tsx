import type { Metadata } from 'next';
import { createLoader } from 'nuqs/server';
import type { ReactNode } from 'react';
import { prefetchRun, type RunPageProps } from '@/app/(console)/runs/[id]/prefetch-run';
import { Prefetched, prefetch } from '@/app/prefetch';
import { Story } from '@/components/runs/story/story';
import { runPaths } from '@/lib/api/addresses';
import { storyParams } from '@/lib/client/runs/run-params';

export async function generateMetadata(props: RunPageProps): Promise<Metadata> {
  const { run } = await prefetchRun(props);
  return { title: run && `Story of ${run.name}` };
}

export default async function StoryPage(props: RunPageProps): Promise<ReactNode> {
  const { id } = await prefetchRun(props);
  const { from, seq } = await createLoader(storyParams)(props.searchParams);
  await prefetch(runPaths.story(id, from, seq));
  return (
    <Prefetched>
      <Story id={id} />
    </Prefetched>
  );
}
