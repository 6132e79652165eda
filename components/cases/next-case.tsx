import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { ButtonLink } from '@/components/ui/button';
import { casePaths } from '@/lib/api/addresses';
import type { CaseView } from '@/lib/api/cases/case-answers';
import { paths } from '@/lib/api/paths';
import { useMay, useMe } from '@/lib/client/access/me';
import { useApi } from '@/lib/client/use-api';

/** The way on from a case: to the most urgent one that this person can act on and nobody else has, or to the inbox. */
export function NextCase({ after }: { after: Pick<CaseView, 'runId' | 'seq'> }): ReactNode {
  const { person } = useMe();
  const { groups = [] } = useApi(casePaths.inbox(), { enabled: useMay('resolve'), staleTime: 0 }).data ?? {};
  const next = groups
    .flatMap(({ items }) => items)
    .find(
      ({ runId, seq, owner, proposedBy }) =>
        (runId !== after.runId || seq !== after.seq) &&
        (proposedBy ? proposedBy.person !== person : (owner?.id ?? person) === person),
    );
  return (
    <>
      <ButtonLink href={paths.inbox()} variant={next ? 'secondary' : 'primary'}>
        Back to the inbox
      </ButtonLink>
      {next && (
        <ButtonLink href={paths.resolve(next.runId, next.seq)} variant="primary" title={next.summary}>
          Next
          <ChevronRight />
        </ButtonLink>
      )}
    </>
  );
}
