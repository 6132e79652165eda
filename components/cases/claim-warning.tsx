import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Notice } from '@/components/ui/notice';
import type { CaseView } from '@/lib/api/cases/case-answers';
import type { Verdict } from '@/lib/domain/cases/casework';
import { deniesWrite } from '@/lib/domain/cases/circumstances';
import { clip } from '@/lib/json/clip';

/** For a finding that the write did not happen, although its agent reported a result or its provider has a record. */
export function ClaimWarning({ view, verdict }: { view: CaseView; verdict: Verdict }): ReactNode {
  const claim = view.reports.findLast(({ error }) => error === undefined);
  if (!deniesWrite(verdict)) return null;
  const { answer, records } = view.lookup ?? {};
  const isOnStatement = view.statementRows.some(({ payment, suggestion }) => payment && !suggestion);
  if (isOnStatement || (records && answer?.finding !== 'not_found')) {
    return (
      <Notice tone="accent" title="The provider has a record of it">
        If that record is this write’s, making it again does it twice.
      </Notice>
    );
  }
  if (!claim) return null;
  return (
    <Notice tone="accent" title="The agent reported that it went through">
      <p className="my-1 font-mono text-xs">
        <VisibleText text={clip(claim.output.text, 300)} />
      </p>
      If the agent is right, making it again does it twice. Look for this result at{' '}
      {view.write?.provider ?? 'the provider'} first.
    </Notice>
  );
}

/** For a result whose provider id is not the one that the agent reported. */
export function OtherIdWarning({ claimed }: { claimed: string[] }): ReactNode {
  if (claimed.length === 0) return null;
  return (
    <Notice tone="accent" title="The agent reported another id">
      <p className="my-1 font-mono text-xs wrap-anywhere">
        <VisibleText text={clip(claimed.join(', '), 300)} />
      </p>
      If both ids are real, the write was made twice. Look for this one at the provider too.
    </Notice>
  );
}
