import { type ReactNode, useState } from 'react';
import { ActionError } from '@/components/forms/action-error';
import { Button } from '@/components/ui/button';
import { Actions, Dialog } from '@/components/ui/dialog';
import { TextArea } from '@/components/ui/field';
import type { CaseView } from '@/lib/api/cases/case-answers';
import { type ActionBody, type ActionVerb, newRequestId, useCaseAction } from '@/lib/client/cases/cases';

interface ReasonDialogProps<Verb extends ActionVerb> {
  view: CaseView;
  verb: Verb;
  /** The text of the button that opens it, and its title. */
  title: string;
  label: string;
  submit: string;
  body: (text: string, requestId: string) => ActionBody<Verb>;
  children?: ReactNode;
}

/** A button for an action on a case that needs a few written words. */
export function ReasonDialog<Verb extends ActionVerb>(props: ReasonDialogProps<Verb>): ReactNode {
  const { view, verb, title, label, submit, body, children } = props;
  const [requestId, setRequestId] = useState<string>();
  const [text, setText] = useState('');
  const close = (): void => setRequestId(undefined);
  const action = useCaseAction(view, verb, () => {
    close();
    setText('');
  });
  return (
    <>
      <Button onClick={() => setRequestId(newRequestId())}>{title}</Button>
      <Dialog open={requestId !== undefined} onClose={close} title={title}>
        {children}
        <TextArea label={label} rows={3} value={text} onChange={(event) => setText(event.target.value)} />
        <ActionError error={action.error} />
        <Actions onCancel={close}>
          <Button
            variant="primary"
            disabled={!text.trim()}
            busy={action.isPending}
            onClick={() => requestId && action.mutate(body(text, requestId))}
          >
            {submit}
          </Button>
        </Actions>
      </Dialog>
    </>
  );
}
