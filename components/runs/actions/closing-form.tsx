import { useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { ActionStatus } from '@/components/forms/action-status';
import { Button } from '@/components/ui/button';
import { Actions } from '@/components/ui/dialog';
import { TextArea } from '@/components/ui/field';
import type { Postable } from '@/lib/api/client';
import { keyOf } from '@/lib/client/query';
import { ACTION_TIMEOUT_MS, request } from '@/lib/client/request';
import { type ActionWords, useAction } from '@/lib/client/use-action';

interface ClosingFormProps {
  path: Postable<{ expectedHead: string; seen?: string; reason?: string; takeOver?: boolean }, unknown>;
  /** As it was when the dialog opened, whatever has happened since. */
  expectedHead: string;
  /** Of the case that the run waits at, as the dialog shows it. */
  seen?: string;
  takeOver?: boolean;
  words: ActionWords<unknown, void>;
  submit: string;
  /** Abandoning needs a reason. */
  grave?: boolean;
  onClose: () => void;
}

/** The end of both dialogs that close a run. */
export function ClosingForm({
  path,
  seen,
  takeOver,
  words,
  submit,
  grave,
  onClose,
  ...props
}: ClosingFormProps): ReactNode {
  const queryClient = useQueryClient();
  const [expectedHead] = useState(props.expectedHead);
  const [reason, setReason] = useState('');
  const refresh = (): Promise<void> => queryClient.invalidateQueries({ queryKey: keyOf('/api') });
  const close = useAction(words, {
    mutationFn: () =>
      request('POST', path, { expectedHead, seen, takeOver, reason: reason.trim() || undefined }, ACTION_TIMEOUT_MS),
    onSuccess: onClose,
    onSettled: () => void refresh(),
  });
  return (
    <>
      <TextArea
        label={grave ? 'Reason' : 'Reason (optional)'}
        rows={2}
        value={reason}
        onChange={(event) => setReason(event.target.value)}
      />
      <ActionStatus of={close} />
      <Actions onCancel={onClose}>
        <Button
          variant={grave ? 'danger' : 'primary'}
          disabled={grave && !reason.trim()}
          busy={close.isPending}
          onClick={() => close.mutate()}
        >
          {submit}
        </Button>
      </Actions>
    </>
  );
}
