import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { prefetchSubject, withPrefetched } from '@/app/prefetch';
import { StatementPage } from '@/components/statements/statement-page';
import { statementPaths } from '@/lib/api/addresses';

export const metadata: Metadata = { title: 'Statement' };

export default async function OneStatementPage({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const id = encodeURIComponent((await params).id);
  await prefetchSubject(statementPaths.one(id));
  return withPrefetched(<StatementPage id={id} />);
}
