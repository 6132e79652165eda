/** The last look before a permanent action: one sentence, and the exact value beneath it. */
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { ActionStatus } from '@/components/forms/action-status';
import { TakeOver } from '@/components/forms/take-over';
import { PayloadView } from '@/components/payload/payload-view';
import { Button } from '@/components/ui/button';
import { Actions } from '@/components/ui/dialog';
import { Fact, Facts } from '@/components/ui/facts';
import { Notice } from '@/components/ui/notice';
import { Written } from '@/components/ui/written';
import type { CaseView, CheckResult } from '@/lib/api/cases/case-answers';
import { type ActionBody, useCaseAction } from '@/lib/client/cases/cases';
import { needsSecondPerson, type Verdict } from '@/lib/domain/cases/casework';
import { type HoldVerdict, isHoldVerdict } from '@/lib/domain/writes/hold';
import { ClaimWarning, OtherIdWarning } from './claim-warning';
import { ProviderIdWarning } from './related-writes';
import { Unread, useSight } from './sight';
import { Statement } from './statement';

export interface Decision extends CheckResult {
  verdict: Verdict;
  /** JSON text. */
  value?: string;
  evidence?: string;
  /** The provider's answer that it rests on. If that found the write, `value` is its output as this person may read it. */
  answer?: string;
  /** For a held write, the one that it was shown beside. */
  resembles?: string;
  expectedHead: string;
  /** One for each review, so that a double tap or a retry is the same request. */
  requestId: string;
}

const HOLD_SEQUELS: Record<HoldVerdict, string> = {
  same: 'This cannot be undone. The agent is given the earlier write’s result.',
  send: 'The agent sends it as soon as it next runs. After that, this cannot be undone.',
  refuse: 'This cannot be undone. The agent is told that it was refused, and why.',
};

interface ConfirmStepProps {
  view: CaseView;
  decision: Decision;
  onBack: () => void;
  onRecorded: () => void;
}

export function ConfirmStep({ view, decision, onBack, onRecorded }: ConfirmStepProps): ReactNode {
  const { verdict, value, evidence, answer, resembles, expectedHead, requestId } = decision;
  const output = answer && verdict === 'went_through' ? undefined : value;
  const answers = verdict === 'answered' || verdict === 'extended';
  const held = isHoldVerdict(verdict);
  const approval = needsSecondPerson(verdict) ? view.write?.approval : undefined;
  const [takeOver, setTakeOver] = useState(false);
  // A request for approval keeps the draft, so that it can be withdrawn and edited.
  const send = useCaseAction(view, answers ? 'answer' : 'resolve', approval ? undefined : onRecorded);
  const { seen, unread } = useSight();
  const shared = { expectedHead, seen, requestId, evidence };
  const body = answers
    ? ({ ...shared, input: value ?? '' } satisfies ActionBody<'answer'>)
    : ({ ...shared, verdict, output, answer, resembles, takeOver } satisfies ActionBody<'resolve'>);
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus(), []);
  const contested = view.driverAlive && !answers && !held;

  return (
    <section aria-label="Review" className="card flex flex-col gap-4 p-4">
      <div>
        <h2 ref={heading} tabIndex={-1} className="caption mb-1 scroll-mt-20 outline-none">
          You are about to record
        </h2>
        <Statement summary={view.summary} verdict={verdict} />
      </div>
      {verdict === 'send' && view.hold?.resembles?.outcome === 'unknown' && (
        <Notice tone="accent" title="This may pay twice">
          Nobody knows whether the earlier write went through. Check with the provider before you confirm.
        </Notice>
      )}
      <ClaimWarning view={view} verdict={verdict} />
      <OtherIdWarning claimed={decision.otherClaimedIds} />
      <ProviderIdWarning writes={decision.sameProviderId} />
      {value !== undefined && (
        <PayloadView label={answers ? 'Exact answer' : 'Exact output'} payload={{ text: value }} asText />
      )}
      {(evidence || answer) && (
        <Facts>
          <Fact label={view.write && !held ? 'Looked at' : 'Why'}>
            <Written>{evidence ?? 'The provider’s answer, above.'}</Written>
          </Fact>
        </Facts>
      )}
      {contested && value === undefined && (
        <Notice tone="accent" title="Still running">
          Nobody can say that it did not happen until the agent has stopped.
        </Notice>
      )}
      {contested && value !== undefined && <TakeOver checked={takeOver} onChange={setTakeOver} />}
      <p className="text-sm text-muted">
        {approval
          ? `Above ${approval.above}, a second person must approve exactly this before it is recorded.`
          : held
            ? HOLD_SEQUELS[verdict]
            : 'This cannot be undone. The agent will take it as what happened.'}
      </p>
      <Unread />
      <ActionStatus of={send} />
      <Actions>
        <Button onClick={onBack}>Back</Button>
        <Button variant="accent" disabled={unread.length > 0} busy={send.isPending} onClick={() => send.mutate(body)}>
          {approval ? 'Ask for approval' : 'Confirm'}
        </Button>
      </Actions>
    </section>
  );
}
