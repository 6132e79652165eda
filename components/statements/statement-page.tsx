'use client';
/** One reconciliation: its verdict, the totals that tie out, and its exceptions. */
import type { ReactNode } from 'react';
import { ProjectTag } from '@/components/access/projects';
import { VisibleText } from '@/components/payload/visible-text';
import { Download } from '@/components/ui/download';
import { CopyableFact, Fact, Facts } from '@/components/ui/facts';
import { Link } from '@/components/ui/link';
import { Notice } from '@/components/ui/notice';
import { Page, PageHeader } from '@/components/ui/page';
import { Loaded } from '@/components/ui/states';
import { ExactTime } from '@/components/ui/time';
import { statementPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import { exceptionCount, footnotes, periodWords, verdictWords } from '@/lib/api/statements/statement-words';
import type { StatementView } from '@/lib/api/statements/statements';
import { useApi } from '@/lib/client/use-api';
import { FORMAT_WORDS } from '@/lib/domain/statements/layouts';
import { ExceptionList } from './exception-list';
import { TieOut } from './tie-out';

function Statement({ view }: { view: StatementView }): ReactNode {
  const notes = footnotes(view);
  return (
    <>
      <PageHeader
        title={<VisibleText text={view.file} />}
        badge={<ProjectTag of={view.projects} />}
        back={{ href: paths.reconcile({ tool: view.tool }), label: 'Reconcile' }}
        actions={<Download href={statementPaths.csv(view.id)}>CSV</Download>}
      >
        Against{' '}
        <Link href={paths.tool(view.tool)} className="link">
          <VisibleText text={view.tool} />
        </Link>
        , {periodWords(view)}
      </PageHeader>
      <div role="status">
        <Notice tone={view.open > 0 ? 'accent' : 'good'} title={verdictWords(view)} />
      </div>
      {view.currencies.map((totals) => (
        <TieOut key={totals.currency} totals={totals} />
      ))}
      {notes.length > 0 && (
        <ul aria-label="Notes on the totals" className="flex list-disc flex-col gap-1 pl-5 text-sm text-muted">
          {notes.map((note) => (
            <li key={note}>{note}</li>
          ))}
        </ul>
      )}
      {exceptionCount(view) > 0 && <ExceptionList view={view} />}
      <div className="mt-2 border-t pt-4">
        <Facts>
          <Fact label="Loaded by">
            <bdi>{view.by}</bdi>, <ExactTime at={view.at} />
          </Fact>
          <Fact label="Read as">{FORMAT_WORDS[view.format]}</Fact>
          <CopyableFact label="SHA-256" text={view.sha256} />
        </Facts>
      </div>
    </>
  );
}

export function StatementPage({ id }: { id: string }): ReactNode {
  const query = useApi(statementPaths.one(id));
  return (
    <Page>
      <Loaded query={query} label="this statement">
        {(view) => <Statement view={view} />}
      </Loaded>
    </Page>
  );
}
