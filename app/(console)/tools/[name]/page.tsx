import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { prefetchSubject, withPrefetched } from '@/app/prefetch';
import { ToolPage } from '@/components/tools/tool-page';
import { toolPaths } from '@/lib/api/addresses';

export const metadata: Metadata = { title: 'Tool' };

export default async function OneToolPage({ params }: { params: Promise<{ name: string }> }): Promise<ReactNode> {
  const name = decodeURIComponent((await params).name);
  await prefetchSubject(toolPaths.one(name, '24h'));
  return withPrefetched(<ToolPage name={name} />);
}
