import type { Metadata } from 'next';
import { createLoader, type SearchParams } from 'nuqs/server';
import type { ReactNode } from 'react';
import { prefetch, withPrefetched } from '@/app/prefetch';
import { RunList } from '@/components/runs/list/run-list';
import { runPaths } from '@/lib/api/addresses';
import { listParams } from '@/lib/client/runs/run-params';

export const metadata: Metadata = { title: 'Runs' };

export default async function RunsPage({ searchParams }: { searchParams: Promise<SearchParams> }): Promise<ReactNode> {
  const { cursor, ...filter } = await createLoader(listParams)(searchParams);
  await prefetch(runPaths.list(filter, cursor));
  return withPrefetched(<RunList />);
}
