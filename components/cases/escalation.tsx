/** "Something else happened" and "I cannot tell". The write stays parked, and nothing false is recorded. */
import { type ReactNode, useState } from 'react';
import { ActionError } from '@/components/forms/action-error';
import { Form } from '@/components/forms/form';
import { Button } from '@/components/ui/button';
import { Actions } from '@/components/ui/dialog';
import { TextArea } from '@/components/ui/field';
import { newRequestId, useCaseAction } from '@/lib/client/cases/cases';
import type { DraftProps } from './form-draft';

type EscalationProps = DraftProps & { kind: 'something_else' | 'cannot_tell' };

export function Escalation({ view, draft, onDraft, kind }: EscalationProps): ReactNode {
  const [requestId] = useState(newRequestId);
  const escalate = useCaseAction(view, 'notes', () => onDraft(undefined));
  const problem = escalate.error?.problems[0];
  return (
    <Form
      className="flex flex-col gap-4"
      onSend={() => escalate.mutate({ requestId, kind, text: draft.evidence ?? '' })}
    >
      <TextArea
        label={draft.finding === 'something_else' ? 'What happened, and where did you look?' : 'Where did you look?'}
        hint="Nothing is recorded in the run. It stays parked, and your note goes to the team."
        rows={3}
        error={problem && `This ${problem.message}.`}
        value={draft.evidence ?? ''}
        onChange={(event) => onDraft({ evidence: event.target.value })}
      />
      {!problem && <ActionError error={escalate.error} />}
      <Actions>
        <Button type="submit" variant="primary" busy={escalate.isPending}>
          Escalate
        </Button>
      </Actions>
    </Form>
  );
}
