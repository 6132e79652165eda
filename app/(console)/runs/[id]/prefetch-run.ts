import type { Metadata } from 'next';
import type { SearchParams } from 'nuqs/server';
import { prefetch, prefetchSubject } from '@/app/prefetch';
import { auditPaths, runPaths } from '@/lib/api/addresses';
import type { RunDetail } from '@/lib/api/runs/runs';
import { isOpenWorkflow } from '@/lib/client/runs/open-workflow';

export interface RunPageProps {
  params: Promise<{ id: string }>;
  searchParams: Promise<SearchParams>;
}

export async function prefetchRun({ params }: RunPageProps): Promise<{ id: string; run: RunDetail | undefined }> {
  const id = encodeURIComponent((await params).id.toLowerCase());
  const [run] = await Promise.all([prefetchSubject(runPaths.run(id)), prefetch(auditPaths.standing(id))]);
  if (run && isOpenWorkflow(run)) await prefetch(runPaths.pending(id));
  return { id, run };
}

/** A page's `generateMetadata`, which titles it with its run's name after `prefix`. */
export function titleOfRun(prefix = ''): (props: RunPageProps) => Promise<Metadata> {
  return (props) => prefetchRun(props).then(({ run }) => ({ title: run && prefix + run.name }));
}
