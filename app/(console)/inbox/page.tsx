import type { Metadata } from 'next';
import { createLoader, type SearchParams } from 'nuqs/server';
import type { ReactNode } from 'react';
import { prefetch, withPrefetched } from '@/app/prefetch';
import { Inbox } from '@/components/cases/inbox';
import { casePaths, statementPaths } from '@/lib/api/addresses';
import { inboxParams } from '@/lib/client/runs/run-params';

export const metadata: Metadata = { title: 'Inbox' };

export default async function InboxPage({ searchParams }: { searchParams: Promise<SearchParams> }): Promise<ReactNode> {
  const filter = await createLoader(inboxParams)(searchParams);
  await Promise.all([prefetch(casePaths.inbox(filter)), prefetch(statementPaths.open(filter.project))]);
  return withPrefetched(<Inbox />);
}
