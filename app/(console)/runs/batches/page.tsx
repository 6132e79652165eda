import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { prefetch, withPrefetched } from '@/app/prefetch';
import { BatchList } from '@/components/batches/batch-list';
import { batchPaths } from '@/lib/api/addresses';

export const metadata: Metadata = { title: 'Batches' };

export default async function BatchesPage(): Promise<ReactNode> {
  await prefetch(batchPaths.list());
  return withPrefetched(<BatchList />);
}
