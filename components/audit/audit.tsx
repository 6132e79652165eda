'use client';
import { useQueryState } from 'nuqs';
import type { ReactNode } from 'react';
import { ButtonLink } from '@/components/ui/button';
import { Notice } from '@/components/ui/notice';
import { Page, PageHeader } from '@/components/ui/page';
import { Tabs } from '@/components/ui/tabs';
import { auditPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import { useMay } from '@/lib/client/access/me';
import { auditTab } from '@/lib/client/audit/audit-params';
import { useApi } from '@/lib/client/use-api';
import { ActionLog } from './action-log';
import { EveryWrite } from './every-write';
import { Integrity } from './integrity';
import { Register } from './register';

const SECTIONS = [
  { tab: 'register', label: 'Register', Content: Register },
  { tab: 'writes', label: 'All writes', Content: EveryWrite },
  { tab: 'actions', label: 'Actions', Content: ActionLog },
  { tab: 'integrity', label: 'Verification', Content: Integrity },
] as const;

function Sections(): ReactNode {
  const [asked] = useQueryState('tab', auditTab);
  const mayVerify = useMay('verify');
  const sections = SECTIONS.filter(({ tab }) => tab !== 'integrity' || mayVerify);
  const shown = sections.some(({ tab }) => tab === asked) ? asked : 'register';
  const { data } = useApi(auditPaths.integrity(), { enabled: mayVerify });
  return (
    <>
      {data?.last?.verdict === 'broken' && shown !== 'integrity' && (
        <Notice
          tone="danger"
          title="The last verification found history broken"
          action={
            <ButtonLink size="sm" href={paths.audit('integrity')}>
              See where
            </ButtonLink>
          }
        />
      )}
      <Tabs
        label="Audit"
        tabs={sections.map(({ tab, label }) => ({ href: paths.audit(tab), label, current: tab === shown }))}
      />
      {SECTIONS.map(({ tab, Content }) => tab === shown && <Content key={tab} />)}
    </>
  );
}

export function Audit(): ReactNode {
  const reads = useMay('audit');
  return (
    <Page>
      <PageHeader
        title="Audit"
        actions={
          reads && (
            <ButtonLink size="sm" href={paths.reconcile()}>
              Reconcile a statement
            </ButtonLink>
          )
        }
      />
      {reads ? <Sections /> : <Notice>Only an auditor, an operator or an admin can read this.</Notice>}
    </Page>
  );
}
