import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { prefetch, prefetchSubject, withPrefetched } from '@/app/prefetch';
import { CasePage } from '@/components/cases/case-page';
import { auditPaths, casePaths } from '@/lib/api/addresses';

interface Props {
  params: Promise<{ id: string; seq: string }>;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  const { id, seq } = await params;
  return { title: (await prefetch(casePaths.view(id, Number(seq))))?.summary };
}

export default async function ResolvePage({ params }: Props): Promise<ReactNode> {
  const { id, seq } = await params;
  await Promise.all([prefetchSubject(casePaths.view(id, Number(seq))), prefetch(auditPaths.standing(id))]);
  return withPrefetched(<CasePage id={id} seq={Number(seq)} />);
}
