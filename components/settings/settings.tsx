'use client';
import { useQueryState } from 'nuqs';
import type { ReactNode } from 'react';
import { OwnAccount } from '@/components/access/own-account';
import { People } from '@/components/access/people';
import { Tokens } from '@/components/access/tokens';
import { Alerts } from '@/components/alerts/alerts';
import { EraseRuns } from '@/components/erasure/erase-runs';
import { FindPerson } from '@/components/erasure/find-person';
import { ImportRuns } from '@/components/import/import-runs';
import { Retention } from '@/components/retention/retention';
import { Tools } from '@/components/tools/tools';
import { Page, PageHeader } from '@/components/ui/page';
import { Tabs } from '@/components/ui/tabs';
import { paths } from '@/lib/api/paths';
import { useMe } from '@/lib/client/access/me';
import { permits } from '@/lib/domain/access/roles';

function Data(): ReactNode {
  return (
    <>
      <ImportRuns />
      <FindPerson />
      <Retention />
      <EraseRuns />
    </>
  );
}

const SECTIONS = [
  { tab: 'people', label: 'People', needs: 'administer', Content: People },
  { tab: 'tokens', label: 'Tokens', needs: 'manage', Content: Tokens },
  { tab: 'tools', label: 'Tools', needs: 'read', Content: Tools },
  { tab: 'alerts', label: 'Alerts', needs: 'manage', Content: Alerts },
  { tab: 'data', label: 'Data', needs: 'manage', Content: Data },
  { tab: 'account', label: 'Account', needs: 'read', Content: OwnAccount },
] as const;

export function Settings(): ReactNode {
  const me = useMe();
  const [asked] = useQueryState('tab');
  const sections = SECTIONS.filter(({ needs }) => permits(me, needs));
  const shown = sections.find(({ tab }) => tab === asked) ?? sections[0];
  return (
    <Page>
      <PageHeader title="Settings" />
      <Tabs
        label="Settings"
        tabs={sections.map(({ tab, label }) => ({ href: paths.settings(tab), label, current: tab === shown?.tab }))}
      />
      {shown && <shown.Content />}
    </Page>
  );
}
