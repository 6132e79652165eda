import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { Prefetched, prefetch } from '@/app/prefetch';
import { Settings } from '@/components/settings/settings';

export const metadata: Metadata = { title: 'Settings' };

export default async function SettingsPage(): Promise<ReactNode> {
  await Promise.all(['/api/people', '/api/tokens', '/api/tools', '/api/alerts'].map(prefetch));
  return (
    <Prefetched>
      <Settings />
    </Prefetched>
  );
}
