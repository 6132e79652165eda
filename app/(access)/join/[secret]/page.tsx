import type { Metadata } from 'next';
import { headers } from 'next/headers';
import type { ReactNode } from 'react';
import { DeadLink, LinkForm } from '@/components/access/link-form';
import { withQuery } from '@/lib/api/base-path';
import { fetchInProcess } from '@/lib/server/platform/http/in-process';

export const metadata: Metadata = { title: 'Your account' };

export default async function LinkPage({ params }: { params: Promise<{ secret: string }> }): Promise<ReactNode> {
  const { secret } = await params;
  const response = await fetchInProcess(withQuery('/api/sign-in/link', { secret }), await headers());
  const answer = await response.json();
  return response.ok ? <LinkForm secret={secret} link={answer} /> : <DeadLink reason={answer.error.message} />;
}
