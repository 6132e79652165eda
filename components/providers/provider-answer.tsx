/** What the provider last said about a write, beside what the agent asked for where they differ. */
import { useMutation, useQueryClient } from '@tanstack/react-query';
import { LoaderCircle, RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { ActionError } from '@/components/forms/action-error';
import { PayloadView } from '@/components/payload/payload-view';
import { VisibleText } from '@/components/payload/visible-text';
import { Button } from '@/components/ui/button';
import { Notice } from '@/components/ui/notice';
import { RelativeTime } from '@/components/ui/time';
import type { Tone } from '@/components/ui/tone';
import { casePaths } from '@/lib/api/addresses';
import type { CaseView } from '@/lib/api/cases/case-answers';
import { api, at } from '@/lib/api/client';
import type { LookupView } from '@/lib/api/providers/providers';
import { keyOf } from '@/lib/client/query';
import { post } from '@/lib/client/request';
import { FINDING_WORDS, type LookupFinding } from '@/lib/domain/providers/findings';

export const FINDING_TONES: Record<LookupFinding, Tone> = {
  found: 'good',
  not_found: 'info',
  differs: 'accent',
  pending: 'neutral',
  cannot_tell: 'neutral',
};

function AskAgain({ view: { runId, seq } }: { view: CaseView }): ReactNode {
  const queries = useQueryClient();
  const { mutate, error, isPending } = useMutation({
    mutationFn: () => post(at(api.runs[':id'].cases[':seq'].ask, { id: runId, seq })),
    onSuccess: () => queries.invalidateQueries({ queryKey: keyOf(casePaths.view(runId, seq)) }),
  });
  return (
    <>
      <Button size="sm" busy={isPending} onClick={() => mutate()}>
        <RefreshCw />
        Ask again
      </Button>
      <ActionError error={error} />
    </>
  );
}

export function ProviderAnswer({
  view,
  lookup,
  acts,
}: {
  view: CaseView;
  lookup: LookupView;
  acts: boolean;
}): ReactNode {
  const { answer, records, nextAt } = lookup;
  const again = acts && view.write?.outcome === 'unknown' && <AskAgain view={view} />;
  if (!answer) {
    return (
      <Notice
        icon={LoaderCircle}
        title={nextAt ? 'Asking the provider' : 'The provider has not been asked'}
        action={!nextAt && again}
      >
        {nextAt && 'Its answer appears here.'}
      </Notice>
    );
  }
  return (
    <section aria-label="The provider’s answer" className="flex flex-col gap-2">
      <Notice tone={FINDING_TONES[answer.finding]} title={FINDING_WORDS[answer.finding]} action={again}>
        <VisibleText text={answer.why} /> Asked <RelativeTime at={answer.at} />.
      </Notice>
      {records && answer.finding === 'differs' && view.write && (
        <div className="grid items-start gap-2 sm:grid-cols-2">
          <PayloadView label="The agent asked for" payload={view.write.input} />
          <PayloadView label="The provider has" payload={records} />
        </div>
      )}
      {records && answer.finding !== 'differs' && (
        <details className="text-sm">
          <summary className="cursor-pointer py-1 text-muted">The provider’s record</summary>
          <PayloadView label="Record" payload={records} />
        </details>
      )}
    </section>
  );
}
