/** A run that kills its workers, and the way to give it back to them. */
import type { ReactNode } from 'react';
import { ActionStatus } from '@/components/forms/action-status';
import { Button } from '@/components/ui/button';
import { Notice } from '@/components/ui/notice';
import type { CaseView } from '@/lib/api/cases/case-answers';
import { useCaseAction } from '@/lib/client/cases/cases';

export function SetAside({ view, acts }: { view: CaseView; acts: boolean }): ReactNode {
  const retry = useCaseAction(view, 'retry');
  const action = acts && (
    <Button busy={retry.isPending} onClick={() => retry.mutate({})}>
      Try again
    </Button>
  );
  return (
    <>
      {view.cause === 'set_aside' && (
        <Notice tone="accent" title="This run is set aside" action={action}>
          The workers’ logs may say why they died, such as running out of memory. Try again once that is fixed.
        </Notice>
      )}
      <ActionStatus of={retry} />
    </>
  );
}
