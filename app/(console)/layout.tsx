import { redirect } from 'next/navigation';
import type { ReactNode } from 'react';
import { prefetch } from '@/app/prefetch';
import { Account } from '@/components/access/account';
import { Shell } from '@/components/shell/shell';
import { withBase } from '@/lib/api/base-path';
import { api, at } from '@/lib/api/client';
import { paths } from '@/lib/api/paths';
import { MeProvider } from '@/lib/client/access/me';

export default async function ConsoleLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const [me, projects = []] = await Promise.all([prefetch(at(api.me)), prefetch(at(api.projects))]);
  if (!me) redirect(withBase(paths.signIn()));
  return (
    <MeProvider me={me} projects={projects}>
      <Shell userName={me.name} account={<Account />}>
        {children}
      </Shell>
    </MeProvider>
  );
}
