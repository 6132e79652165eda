import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { prefetch } from '@/app/prefetch';
import { SignIn } from '@/components/access/sign-in';
import { api, at } from '@/lib/api/client';
import { returnPath } from '@/lib/api/return-path';

export const metadata: Metadata = { title: 'Sign in' };

export default async function SignInPage({
  searchParams,
}: {
  searchParams: Promise<{ next?: unknown; error?: unknown }>;
}): Promise<ReactNode> {
  const options = await prefetch(at(api['sign-in']));
  const { next, error } = await searchParams;
  return <SignIn options={options} next={returnPath(next)} failure={typeof error === 'string' ? error : undefined} />;
}
