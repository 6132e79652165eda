'use client';
/** Loading a provider's statement, and those that were loaded before. */
import { FileSpreadsheet } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { ProjectTag } from '@/components/access/projects';
import { VisibleText } from '@/components/payload/visible-text';
import { Badge } from '@/components/ui/badge';
import { Link } from '@/components/ui/link';
import { NewestOlder } from '@/components/ui/newest-older';
import { Notice } from '@/components/ui/notice';
import { Page, PageHeader } from '@/components/ui/page';
import { Empty, Loaded } from '@/components/ui/states';
import { RelativeTime } from '@/components/ui/time';
import { statementPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import { exceptionCount, periodWords } from '@/lib/api/statements/statement-words';
import type { StatementView } from '@/lib/api/statements/statements';
import { useMay } from '@/lib/client/access/me';
import { countOf, formatCount } from '@/lib/client/format';
import { useApi } from '@/lib/client/use-api';
import { LoadStatement } from './load-statement';

function StatementRow({ view }: { view: StatementView }): ReactNode {
  const exceptions = exceptionCount(view);
  return (
    <li>
      <Link
        href={paths.statement(view.id)}
        className="flex items-center gap-4 px-4 py-2.5 -outline-offset-2 hover:bg-sunken"
      >
        <span className="min-w-0 flex-1">
          <span className="flex items-baseline gap-2">
            <span className="truncate font-medium">
              <VisibleText text={view.file} />
            </span>
            <ProjectTag of={view.projects} />
          </span>
          <span className="block text-sm text-muted wrap-anywhere">
            <VisibleText text={view.tool} /> · {periodWords(view)} · {formatCount(view.counts.matched)} matched ·{' '}
            <bdi>{view.by}</bdi>, <RelativeTime at={view.at} />
          </span>
        </span>
        {view.open > 0 ? (
          <Badge tone="accent">{formatCount(view.open)} open</Badge>
        ) : (
          <Badge tone={exceptions > 0 ? 'neutral' : 'good'}>
            {exceptions > 0 ? `${countOf(exceptions, 'exception')} closed` : 'All agrees'}
          </Badge>
        )}
      </Link>
    </li>
  );
}

function Earlier(): ReactNode {
  const [before, setBefore] = useState<number>();
  const query = useApi(statementPaths.list({ before }), { keepPrevious: true });
  return (
    <Loaded query={query} label="the statements">
      {({ statements, next }) =>
        statements.length === 0 ? (
          <Empty card icon={FileSpreadsheet} title="No statement yet">
            Only the provider’s own statement can show a payment that it made and Drydock does not know of.
          </Empty>
        ) : (
          <section aria-label="Statements" className="flex flex-col gap-2 pt-2">
            <h2 className="font-semibold">Statements</h2>
            <ul className="card divide-y overflow-hidden">
              {statements.map((view) => (
                <StatementRow key={view.id} view={view} />
              ))}
            </ul>
            <NewestOlder before={before} next={next} onNewest={() => setBefore(undefined)} onOlder={setBefore} />
          </section>
        )
      }
    </Loaded>
  );
}

export function Reconcile(): ReactNode {
  const [reads, loads] = [useMay('audit'), useMay('resolve')];
  return (
    <Page>
      <PageHeader title="Reconcile" back={reads ? { href: paths.audit(), label: 'Audit' } : undefined} />
      {loads && <LoadStatement />}
      {reads && !loads && <Notice>Only an operator or an admin can load a statement.</Notice>}
      {reads ? <Earlier /> : <Notice>Only an auditor, an operator or an admin can read this.</Notice>}
    </Page>
  );
}
