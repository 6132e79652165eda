import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { BulkReview } from '@/components/cases/bulk-review';

export const metadata: Metadata = { title: 'Review many writes' };

export default function ReviewPage(): ReactNode {
  return <BulkReview />;
}
