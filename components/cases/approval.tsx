/** A resolution that waits for a second person. Approving records these bytes and no others. */
import { type ReactNode, useState } from 'react';
import { ActionError } from '@/components/forms/action-error';
import { TakeOver } from '@/components/forms/take-over';
import { PayloadView } from '@/components/payload/payload-view';
import { Button } from '@/components/ui/button';
import { Actions } from '@/components/ui/dialog';
import { Fact, Facts } from '@/components/ui/facts';
import { Notice } from '@/components/ui/notice';
import { RelativeTime } from '@/components/ui/time';
import { Written } from '@/components/ui/written';
import type { CaseView, Proposal } from '@/lib/api/cases/case-answers';
import { useMe } from '@/lib/client/access/me';
import { newRequestId, useCaseAction } from '@/lib/client/cases/cases';
import { ReasonDialog } from './reason-dialog';
import { ProviderIdWarning } from './related-writes';
import { Statement } from './statement';

export function Approval({ view, proposal, acts }: { view: CaseView; proposal: Proposal; acts: boolean }): ReactNode {
  const mine = useMe().person === proposal.by.person;
  const [requestId] = useState(newRequestId);
  // The page is live, so a request could be swapped just before a tap. The approver must first see that it was.
  const [seenId, setSeenId] = useState(proposal.id);
  const [takeOver, setTakeOver] = useState(false);
  const approve = useCaseAction(view, 'approve');
  const { id: proposalId, verdict, output, evidence } = proposal;
  const changed = !mine && seenId !== proposalId;

  return (
    <section aria-label="Approval" className="card flex flex-col gap-4 p-4">
      <div>
        <h2 className="caption mb-1">
          {mine ? 'Waiting for a second person. You asked' : `${proposal.by.name} asked`}{' '}
          <RelativeTime at={proposal.at} /> to record
        </h2>
        <Statement summary={view.summary} verdict={verdict} />
      </div>
      <ProviderIdWarning writes={view.sameProviderId} />
      {(verdict === 'went_through' || verdict === 'by_hand') && (
        <PayloadView label="Exact output" payload={output} asText />
      )}
      {evidence && (
        <Facts>
          <Fact label={verdict === 'send' ? 'Why' : 'Looked at'}>
            <Written>{evidence}</Written>
          </Fact>
        </Facts>
      )}
      {changed && (
        <Notice
          tone="accent"
          title="The request has just changed"
          action={
            <Button size="sm" onClick={() => setSeenId(proposalId)}>
              I have read it again
            </Button>
          }
        />
      )}
      {acts && view.driverAlive && verdict !== 'send' && <TakeOver checked={takeOver} onChange={setTakeOver} />}
      <ActionError error={approve.error} />
      {acts && (
        <Actions>
          <ReasonDialog
            view={view}
            verb="reject"
            title={mine ? 'Withdraw' : 'Reject'}
            label="Why?"
            submit={mine ? 'Withdraw request' : 'Reject request'}
            body={(reason) => ({ proposalId, reason })}
          />
          {!mine && (
            <Button
              variant="accent"
              disabled={changed}
              busy={approve.isPending}
              onClick={() => approve.mutate({ proposalId, requestId, takeOver })}
            >
              Approve and record
            </Button>
          )}
          {mine && view.write?.approval?.canOverride && (
            <ReasonDialog
              view={view}
              verb="approve"
              title="Go ahead alone"
              label="Why can nobody approve it?"
              submit="Record without approval"
              body={(overrideReason, requestId) => ({ requestId, proposalId, takeOver, overrideReason })}
            >
              <p className="text-muted">
                This records it now, and cannot be undone. It is flagged for someone else to review.
              </p>
            </ReasonDialog>
          )}
        </Actions>
      )}
    </section>
  );
}
