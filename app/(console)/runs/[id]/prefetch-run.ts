import type { SearchParams } from 'nuqs/server';
import { prefetchSubject } from '@/app/prefetch';
import { runPaths } from '@/lib/api/run-paths';
import type { RunDetail } from '@/lib/api/runs';

export interface RunPageProps {
  params: Promise<{ id: string }>;
  searchParams: Promise<SearchParams>;
}

export async function prefetchRun({ params }: RunPageProps): Promise<{ id: string; run: RunDetail | undefined }> {
  const id = encodeURIComponent((await params).id.toLowerCase());
  return { id, run: await prefetchSubject<RunDetail>(runPaths.run(id)) };
}
