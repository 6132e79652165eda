/** "Something else happened" and "I cannot tell". The write stays parked, and nothing false is recorded. */
import type { ReactNode } from 'react';
import { ActionStatus } from '@/components/forms/action-status';
import { Form } from '@/components/forms/form';
import { Button } from '@/components/ui/button';
import { Actions } from '@/components/ui/dialog';
import { TextArea } from '@/components/ui/field';
import { useCaseAction, useRequestId } from '@/lib/client/cases/cases';
import type { DraftProps } from './form-draft';
import { Unread, useSight } from './sight';

type EscalationProps = DraftProps & { kind: 'something_else' | 'cannot_tell' };

export function Escalation({ view, draft, onDraft, kind }: EscalationProps): ReactNode {
  const { idFor } = useRequestId();
  const { seen, unread } = useSight();
  const text = draft.evidence ?? '';
  const escalate = useCaseAction(view, 'notes', () => onDraft(undefined));
  const problem = escalate.error?.problems[0];
  return (
    <Form
      className="flex flex-col gap-4"
      onSend={() => escalate.mutate({ requestId: idFor(`${kind} ${text}`), seen, kind, text })}
    >
      <TextArea
        label={draft.finding === 'something_else' ? 'What happened, and where did you look?' : 'Where did you look?'}
        hint="Nothing is recorded in the run. It stays parked, and your note goes to the team."
        rows={3}
        error={problem && `This ${problem.message}.`}
        value={text}
        onChange={(event) => onDraft({ evidence: event.target.value })}
      />
      <Unread />
      <ActionStatus of={escalate} besideField={problem !== undefined} />
      <Actions>
        <Button type="submit" variant="primary" disabled={unread.length > 0} busy={escalate.isPending}>
          Escalate
        </Button>
      </Actions>
    </Form>
  );
}
