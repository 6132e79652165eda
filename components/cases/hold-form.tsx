/** The three things that a person can say of a held write. Nothing is recorded until Confirm, on the next step. */

import { type ReactNode, useState } from 'react';
import { Form } from '@/components/forms/form';
import { Button } from '@/components/ui/button';
import { Actions } from '@/components/ui/dialog';
import { Choice, TextArea } from '@/components/ui/field';
import type { HoldFacts } from '@/lib/api/cases/case-answers';
import { newRequestId } from '@/lib/client/cases/cases';
import { useHydrated } from '@/lib/client/use-hydrated';
import type { HoldVerdict } from '@/lib/domain/writes/hold';
import { ConfirmStep, type Decision } from './confirm-step';
import type { DraftProps } from './form-draft';

export function HoldForm({ view, hold, draft, onDraft }: DraftProps & { hold: HoldFacts }): ReactNode {
  const { resembles, released, reason } = hold;
  const { holdVerdict, evidence = '' } = draft;
  const verdict = released && holdVerdict !== 'refuse' ? undefined : holdVerdict;
  const [error, setError] = useState<string>();
  const [decision, setDecision] = useState<Decision>();
  const hydrated = useHydrated();
  const back = (): void => setDecision(undefined);
  if (decision)
    return <ConfirmStep view={view} decision={decision} onBack={back} onRecorded={() => onDraft(undefined)} />;

  function review(chosen: HoldVerdict): void {
    setError(evidence.trim() ? undefined : 'This is required.');
    if (!evidence.trim()) return;
    setDecision({
      verdict: chosen,
      evidence: evidence.trim(),
      resembles: resembles && `${resembles.runId}/${resembles.seq}`,
      expectedHead: view.headHash,
      requestId: newRequestId(),
      sameProviderId: [],
      otherClaimedIds: [],
    });
  }
  const choice = (value: HoldVerdict, label: string, hint: string, disabled = false): ReactNode => (
    <Choice
      type="radio"
      name="verdict"
      label={label}
      hint={hint}
      disabled={disabled}
      checked={verdict === value}
      onChange={() => onDraft({ holdVerdict: value })}
    />
  );
  const hasResult = resembles?.output !== undefined;

  return (
    <fieldset disabled={!hydrated} className="flex min-w-0 flex-col gap-4">
      <fieldset className="grid gap-2">
        <legend className="mb-2.5 font-semibold">
          {released ? 'You can still stop it' : resembles ? 'What is this write?' : 'May it be sent?'}
        </legend>
        {resembles &&
          !released &&
          choice(
            'same',
            'It is the same write',
            hasResult
              ? 'Nothing is sent. The agent is given the earlier result.'
              : resembles.outcome === 'unknown'
                ? 'Nobody knows yet whether the earlier write went through. Open it above and resolve it first.'
                : 'The earlier write has no result to give the agent. If this is the same one, refuse it.',
            !hasResult,
          )}
        {!released &&
          (reason === 'unknown'
            ? choice('send', 'The earlier try did not go through', 'The agent sends it again, once.')
            : choice('send', resembles ? 'It is a new write' : 'It may be sent', 'The agent sends it, once.'))}
        {choice('refuse', 'It must not be made', 'Nothing is sent. The agent is told so, with your reason.')}
      </fieldset>
      {verdict && (
        <Form noValidate className="flex flex-col gap-4" onSend={() => review(verdict)}>
          <TextArea
            label="Why?"
            hint={
              verdict === 'refuse'
                ? 'The agent reads this, and may repeat it to the customer.'
                : 'For the audit trail: the dashboard, ticket or person.'
            }
            rows={2}
            error={error}
            value={evidence}
            onChange={(event) => onDraft({ evidence: event.target.value })}
          />
          <Actions>
            <Button type="submit" variant="primary">
              Review
            </Button>
          </Actions>
        </Form>
      )}
    </fieldset>
  );
}
