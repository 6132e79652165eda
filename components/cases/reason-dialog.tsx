import { type ReactNode, useState } from 'react';
import { ActionStatus } from '@/components/forms/action-status';
import { Button } from '@/components/ui/button';
import { Actions, Dialog } from '@/components/ui/dialog';
import { TextArea } from '@/components/ui/field';
import type { CaseView } from '@/lib/api/cases/case-answers';
import { type ActionBody, type ActionVerb, useCaseAction, useRequestId } from '@/lib/client/cases/cases';
import { Unread, useSight } from './sight';

interface ReasonDialogProps<Verb extends ActionVerb> {
  view: CaseView;
  verb: Verb;
  /** The text of the button that opens it, and its title. */
  title: string;
  label: string;
  submit: string;
  /** It decides nothing, so it need not wait for what is new to be read. */
  unbound?: boolean;
  body: (text: string, requestId: string, seen: string | undefined) => ActionBody<Verb>;
  children?: ReactNode;
}

/** A button for an action on a case that needs a few written words. */
export function ReasonDialog<Verb extends ActionVerb>(props: ReasonDialogProps<Verb>): ReactNode {
  const { view, verb, title, label, submit, unbound, body, children } = props;
  const [open, setOpen] = useState(false);
  const { idFor, forget } = useRequestId();
  const { seen, unread } = useSight();
  const [text, setText] = useState('');
  const close = (): void => setOpen(false);
  const action = useCaseAction(view, verb, () => {
    close();
    setText('');
    forget();
  });
  return (
    <>
      <Button onClick={() => setOpen(true)}>{title}</Button>
      <Dialog open={open} onClose={close} title={title}>
        {children}
        <TextArea label={label} rows={3} value={text} onChange={(event) => setText(event.target.value)} />
        {!unbound && <Unread />}
        <ActionStatus of={action} />
        <Actions onCancel={close}>
          <Button
            variant="primary"
            disabled={!text.trim() || (!unbound && unread.length > 0)}
            busy={action.isPending}
            onClick={() => action.mutate(body(text, idFor(text), seen))}
          >
            {submit}
          </Button>
        </Actions>
      </Dialog>
    </>
  );
}
