import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { prefetch, withPrefetched } from '@/app/prefetch';
import { Reconcile } from '@/components/statements/reconcile';
import { statementPaths, toolPaths } from '@/lib/api/addresses';

export const metadata: Metadata = { title: 'Reconcile' };

export default async function ReconcilePage(): Promise<ReactNode> {
  await Promise.all([prefetch(toolPaths.all()), prefetch(statementPaths.list())]);
  return withPrefetched(<Reconcile />);
}
