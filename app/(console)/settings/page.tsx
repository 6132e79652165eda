import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { prefetch, withPrefetched } from '@/app/prefetch';
import { Settings } from '@/components/settings/settings';
import { api, at } from '@/lib/api/client';

export const metadata: Metadata = { title: 'Settings' };

export default async function SettingsPage(): Promise<ReactNode> {
  await Promise.all([at(api.people), at(api.tokens), at(api.tools), at(api.alerts)].map(prefetch<unknown>));
  return withPrefetched(<Settings />);
}
