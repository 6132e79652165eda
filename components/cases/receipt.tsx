/** What was recorded, by whom, and whether the agent has really gone on since. */
import { CircleCheck, Clock } from 'lucide-react';
import type { ReactNode } from 'react';
import { LongText } from '@/components/payload/long-text';
import { PayloadView } from '@/components/payload/payload-view';
import { WriteLinks } from '@/components/runs/write-line';
import { ButtonLink } from '@/components/ui/button';
import { Actions } from '@/components/ui/dialog';
import { Fact, Facts } from '@/components/ui/facts';
import { InView } from '@/components/ui/in-view';
import { Notice } from '@/components/ui/notice';
import { ExactTime } from '@/components/ui/time';
import { Written } from '@/components/ui/written';
import type { CaseView, Receipt as ReceiptView } from '@/lib/api/cases/case-answers';
import type { Signature } from '@/lib/api/cases/signatures';
import { paths } from '@/lib/api/paths';
import { isHoldVerdict } from '@/lib/domain/writes/hold';
import { OtherIdWarning } from './claim-warning';
import { NextCase } from './next-case';
import { ProviderIdWarning } from './related-writes';
import { Statement } from './statement';

const SEQUELS = {
  waiting: ['Recorded, waiting for the agent', 'It continues when its application next invokes it.'],
  continued: ['Recorded, and the agent has continued', undefined],
  closed: ['Recorded, and the run is closed', undefined],
} as const;

const signed = ({ name, role }: Signature): string => `${name} (${role})`;

function titleOf(
  { write, hold, answerBy }: CaseView,
  { byPerson, failed, sequel }: ReceiptView,
): readonly [string, string | undefined] {
  if (byPerson) return SEQUELS[sequel];
  if (answerBy !== undefined) return ['Nobody answered in time', 'The run went on without an answer.'];
  if (write?.outcome === 'released' || (write?.outcome === 'superseded' && hold && failed))
    return ['Not sent at this step', 'The agent makes it at a later step of the run, when it asks for it again.'];
  if (write?.outcome === 'superseded')
    return ['It ended in an error, and was tried again', 'A later step has the same key.'];
  if (write?.outcome === 'unknown')
    return [
      'Nobody knows whether this happened',
      'The agent met an error, which does not show that the provider did nothing.',
    ];
  if (write?.copyOf !== undefined)
    return [
      `A copy of step ${write.copyOf}${write.copyRun ? ' of another run' : ''}`,
      'The agent was given that result, and nothing was sent again.',
    ];
  return [failed ? 'Recorded as failed' : 'The agent recorded this itself', 'There is nothing to resolve.'];
}

/** With `isNews`, it has taken the place of the form, and is scrolled to. */
export function Receipt({
  view,
  receipt,
  isNews,
}: {
  view: CaseView;
  receipt: ReceiptView;
  isNews: boolean;
}): ReactNode {
  const { decision } = receipt;
  const [title, more] = titleOf(view, receipt);
  const waiting = receipt.byPerson && receipt.sequel === 'waiting';
  return (
    <section aria-label="Receipt" className="card flex flex-col gap-4 p-4">
      <InView when={isNews}>
        <div role="status">
          <Notice
            tone={!receipt.byPerson ? 'neutral' : waiting ? 'info' : 'good'}
            icon={waiting ? Clock : CircleCheck}
            title={title}
          >
            {more}
            {view.description && <WriteLinks write={view.description} />}
          </Notice>
        </div>
      </InView>
      {decision && <Statement summary={view.summary} verdict={decision.verdict} />}
      <OtherIdWarning claimed={view.otherClaimedIds} />
      <ProviderIdWarning writes={view.sameProviderId} />
      <Facts>
        {decision && <Fact label="Recorded by">{signed(decision.by)}</Fact>}
        {decision?.approver && <Fact label="Approved by">{signed(decision.approver)}</Fact>}
        {decision?.overrideReason && (
          <Fact label="Not approved">
            <Written>{decision.overrideReason}</Written>
          </Fact>
        )}
        {decision?.tookOver && <Fact label="Takeover">The agent was still running.</Fact>}
        {decision?.evidence && (
          <Fact label={view.write && !isHoldVerdict(decision.verdict) ? 'Looked at' : 'Why'}>
            <Written>{decision.evidence}</Written>
          </Fact>
        )}
        {receipt.failure !== undefined && (
          <Fact label={receipt.byPerson ? 'The agent is told' : 'Error'}>
            <LongText text={receipt.failure} />
          </Fact>
        )}
        <Fact label="Time">
          <ExactTime at={receipt.at} />
        </Fact>
        <Fact label="In the log">Seq {receipt.seq}</Fact>
      </Facts>
      {receipt.failure === undefined && (receipt.byPerson || view.answerBy === undefined) && (
        <PayloadView
          label={view.kind === 'write' || view.kind === 'call' ? 'Recorded output' : 'Recorded answer'}
          payload={receipt.value}
        />
      )}
      <Actions>
        <ButtonLink href={paths.run(view.runId, { seq: view.seq })}>Open the run</ButtonLink>
        <NextCase after={view} />
      </Actions>
    </section>
  );
}
