import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { prefetchSubject, withPrefetched } from '@/app/prefetch';
import { BatchPage } from '@/components/batches/batch-page';
import { batchPaths } from '@/lib/api/addresses';

export const metadata: Metadata = { title: 'Finish threads' };

export default async function OneBatchPage({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const id = encodeURIComponent((await params).id);
  await prefetchSubject(batchPaths.batch(id));
  return withPrefetched(<BatchPage id={id} />);
}
