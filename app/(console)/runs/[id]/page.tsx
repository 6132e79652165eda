import { createLoader } from 'nuqs/server';
import type { ReactNode } from 'react';
import { prefetch, withPrefetched } from '@/app/prefetch';
import { Timeline } from '@/components/runs/timeline/timeline';
import { runPaths } from '@/lib/api/addresses';
import type { RunDetail } from '@/lib/api/runs/runs';
import { timelineParams } from '@/lib/client/runs/run-params';
import { knownAttempt, openingWindows } from '@/lib/client/runs/timeline-window';
import { prefetchRun, type RunPageProps, titleOfRun } from './prefetch-run';

export const generateMetadata = titleOfRun();

async function prefetchTimeline({ id, rows, attempts }: RunDetail, { searchParams }: RunPageProps): Promise<void> {
  const { attempt: asked, seq } = await createLoader(timelineParams)(searchParams);
  const attempt = knownAttempt(asked, attempts);
  const [page, detail] = await Promise.all([
    prefetch(runPaths.attempts(id, attempt ?? Math.max(attempts, 1))),
    seq === null ? undefined : prefetch(runPaths.step(id, seq)),
  ]);
  const row = detail?.step.row ?? page?.attempts.find(({ number }) => number === attempt)?.freshRow ?? 0;
  await Promise.all(openingWindows(row, rows).map((index) => prefetch(runPaths.window(id, index, attempt))));
}

export default async function TimelinePage(props: RunPageProps): Promise<ReactNode> {
  const { id, run } = await prefetchRun(props);
  if (run) await prefetchTimeline(run, props);
  return withPrefetched(<Timeline id={id} />);
}
