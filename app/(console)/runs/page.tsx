import type { Metadata } from 'next';
import { createLoader, type SearchParams } from 'nuqs/server';
import type { ReactNode } from 'react';
import { prefetch, withPrefetched } from '@/app/prefetch';
import { RunList } from '@/components/runs/list/run-list';
import { runPaths } from '@/lib/api/addresses';
import { filterIn, listParams } from '@/lib/client/runs/run-params';

export const metadata: Metadata = { title: 'Runs' };

export default async function RunsPage({ searchParams }: { searchParams: Promise<SearchParams> }): Promise<ReactNode> {
  const { cursor, ...filter } = await createLoader(listParams)(searchParams);
  // The first paint is in UTC.
  await prefetch(runPaths.list(filterIn(filter, 'UTC'), cursor));
  return withPrefetched(<RunList />);
}
