/** What became of a case without its reader: someone else settled it, or ended its run. */
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { InView } from '@/components/ui/in-view';
import { Notice } from '@/components/ui/notice';
import { RelativeTime } from '@/components/ui/time';
import { Written } from '@/components/ui/written';
import type { CaseView } from '@/lib/api/cases/case-answers';
import { useMe } from '@/lib/client/access/me';
import type { DraftProps } from './form-draft';

export const isUnsent = ({ hold, write }: CaseView): boolean =>
  Boolean(hold?.waiting || hold?.released || write?.outcome === 'refused');

function overtakenBy({ view, draft }: Omit<DraftProps, 'onDraft'>, me: string): string | undefined {
  const { receipt, hold, proposal, abandoned } = view;
  if (abandoned) return 'The run ended while you were working on it';
  if (proposal) return proposal.by.person === me ? undefined : `${proposal.by.name} got there first`;
  const releasedFirst = hold?.release && draft.holdVerdict !== undefined && draft.holdVerdict !== 'refuse';
  const decided = receipt ? receipt.decision : hold?.release;
  return (receipt || releasedFirst) && decided?.by.person !== me
    ? 'This was settled while you were working on it'
    : undefined;
}

export function Overtaken({ view, draft }: Omit<DraftProps, 'onDraft'>): ReactNode {
  const title = overtakenBy({ view, draft }, useMe().person);
  if (!title || Object.keys(draft).length === 0) return null;
  return (
    <InView>
      <Notice tone="accent" title={title}>
        Your draft was not recorded.
      </Notice>
    </InView>
  );
}

export function Abandoned({ view }: { view: CaseView }): ReactNode {
  const { abandoned, ending, write } = view;
  if (!abandoned) return null;
  const ofWrite = isUnsent(view)
    ? 'Abandoned before this write was sent'
    : 'Abandoned, with this write’s outcome unknown';
  return (
    <Notice title={write ? ofWrite : 'The run has ended'}>
      {ending?.by && (
        <p>
          <VisibleText text={ending.by} /> {ending.how} it <RelativeTime at={ending.at} />
          {ending.reason ? ':' : '.'}
        </p>
      )}
      {ending?.reason && <Written>{ending.reason}</Written>}
      Nothing more can be recorded in its log.
    </Notice>
  );
}
