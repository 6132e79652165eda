import type { Metadata } from 'next';
import { headers } from 'next/headers';
import type { ReactNode } from 'react';
import { SignIn } from '@/components/access/sign-in';
import { returnPath } from '@/lib/client/return-path';
import { fetchInProcess } from '@/lib/server/http/in-process';

export const metadata: Metadata = { title: 'Sign in' };

export default async function SignInPage({
  searchParams,
}: {
  searchParams: Promise<{ next?: unknown }>;
}): Promise<ReactNode> {
  const options = await fetchInProcess('/api/sign-in', await headers());
  return <SignIn options={await options.json()} next={returnPath((await searchParams).next)} />;
}
