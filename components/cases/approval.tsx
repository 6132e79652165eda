/** A resolution that waits for a second person. Approving records these bytes and no others. */
import { type ReactNode, useState } from 'react';
import { ActionStatus } from '@/components/forms/action-status';
import { TakeOver } from '@/components/forms/take-over';
import { PayloadView } from '@/components/payload/payload-view';
import { Button } from '@/components/ui/button';
import { Actions } from '@/components/ui/dialog';
import { Fact, Facts } from '@/components/ui/facts';
import { RelativeTime } from '@/components/ui/time';
import { Written } from '@/components/ui/written';
import type { CaseView, Proposal } from '@/lib/api/cases/case-answers';
import { useMe } from '@/lib/client/access/me';
import { newRequestId, useCaseAction } from '@/lib/client/cases/cases';
import { ClaimWarning, OtherIdWarning } from './claim-warning';
import { ReasonDialog } from './reason-dialog';
import { ProviderIdWarning } from './related-writes';
import { Unread, useSight } from './sight';
import { Statement } from './statement';

interface ApprovalProps {
  view: CaseView;
  proposal: Proposal;
  acts: boolean;
  onApproved: () => void;
}

export function Approval({ view, proposal, acts, onApproved }: ApprovalProps): ReactNode {
  const mine = useMe().person === proposal.by.person;
  const [requestId] = useState(newRequestId);
  const { seen, unread } = useSight();
  const [takeOver, setTakeOver] = useState(false);
  const approve = useCaseAction(view, 'approve', onApproved);
  const { id: proposalId, verdict, output, evidence } = proposal;

  return (
    <section aria-label="Approval" className="card flex flex-col gap-4 p-4">
      <div>
        <h2 className="caption mb-1">
          {view.open ? mine && 'Waiting for a second person. ' : 'Never approved. '}
          {mine ? 'You' : proposal.by.name} asked <RelativeTime at={proposal.at} /> to record
        </h2>
        <Statement summary={view.summary} verdict={verdict} />
      </div>
      <ClaimWarning view={view} verdict={verdict} />
      <OtherIdWarning claimed={view.otherClaimedIds} />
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
      {acts && <Unread />}
      {acts && view.driverAlive && verdict !== 'send' && <TakeOver checked={takeOver} onChange={setTakeOver} />}
      <ActionStatus of={approve} />
      {acts && (
        <Actions>
          <ReasonDialog
            view={view}
            verb="reject"
            title={mine ? 'Withdraw' : 'Reject'}
            label="Why?"
            submit={mine ? 'Withdraw request' : 'Reject request'}
            body={(reason) => ({ proposalId, seen, reason })}
          />
          {!mine && (
            <Button
              variant="accent"
              disabled={unread.length > 0}
              busy={approve.isPending}
              onClick={() => approve.mutate({ proposalId, seen, requestId, takeOver })}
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
              body={(overrideReason, requestId) => ({ requestId, proposalId, seen, takeOver, overrideReason })}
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
