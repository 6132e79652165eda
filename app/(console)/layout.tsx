import { headers } from 'next/headers';
import { redirect } from 'next/navigation';
import type { ReactNode } from 'react';
import { Account } from '@/components/access/account';
import { Shell } from '@/components/shell/shell';
import type { Me } from '@/lib/api/access';
import { paths } from '@/lib/api/paths';
import { MeProvider } from '@/lib/client/me';
import { fetchInProcess } from '@/lib/server/http/in-process';

export default async function ConsoleLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const response = await fetchInProcess('/api/me', await headers());
  if (!response.ok) redirect(paths.signIn());
  const me: Me = await response.json();
  return (
    <MeProvider me={me}>
      <Shell userName={me.name} account={<Account />}>
        {children}
      </Shell>
    </MeProvider>
  );
}
