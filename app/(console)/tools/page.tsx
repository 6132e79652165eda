import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { prefetch, withPrefetched } from '@/app/prefetch';
import { WriteTools } from '@/components/tools/write-tools';
import { toolPaths } from '@/lib/api/addresses';

export const metadata: Metadata = { title: 'Tools' };

export default async function ToolsPage(): Promise<ReactNode> {
  await prefetch(toolPaths.all());
  return withPrefetched(<WriteTools />);
}
