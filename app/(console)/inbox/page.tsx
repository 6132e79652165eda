import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { prefetch, withPrefetched } from '@/app/prefetch';
import { Inbox } from '@/components/cases/inbox';
import { casePaths } from '@/lib/api/addresses';

export const metadata: Metadata = { title: 'Inbox' };

export default async function InboxPage(): Promise<ReactNode> {
  await prefetch(casePaths.inbox());
  return withPrefetched(<Inbox />);
}
