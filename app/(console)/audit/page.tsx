import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { prefetch, withPrefetched } from '@/app/prefetch';
import { Audit } from '@/components/audit/audit';
import { auditPaths } from '@/lib/api/addresses';

export const metadata: Metadata = { title: 'Audit' };

export default async function AuditPage(): Promise<ReactNode> {
  await prefetch(auditPaths.integrity());
  return withPrefetched(<Audit />);
}
