import { useMutation, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { ActionError } from '@/components/forms/action-error';
import { Button } from '@/components/ui/button';
import { Actions } from '@/components/ui/dialog';
import { TextArea } from '@/components/ui/field';
import type { Postable } from '@/lib/api/client';
import { keyOf } from '@/lib/client/query';
import { post } from '@/lib/client/request';

interface ClosingFormProps {
  path: Postable<{ expectedHead: string; reason?: string; takeOver?: boolean }, unknown>;
  /** As it was when the dialog opened, whatever has happened since. */
  expectedHead: string;
  takeOver?: boolean;
  submit: string;
  /** Abandoning needs a reason. */
  grave?: boolean;
  onClose: () => void;
}

/** The end of both dialogs that close a run. */
export function ClosingForm({ path, takeOver, submit, grave, onClose, ...props }: ClosingFormProps): ReactNode {
  const queryClient = useQueryClient();
  const [expectedHead] = useState(props.expectedHead);
  const [reason, setReason] = useState('');
  const { mutate, error, isPending } = useMutation({
    mutationFn: () => post(path, { expectedHead, takeOver, reason: reason.trim() || undefined }),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: keyOf('/api') }).then(onClose),
  });
  return (
    <>
      <TextArea
        label={grave ? 'Reason' : 'Reason (optional)'}
        rows={2}
        value={reason}
        onChange={(event) => setReason(event.target.value)}
      />
      <ActionError error={error} />
      <Actions onCancel={onClose}>
        <Button
          variant={grave ? 'danger' : 'primary'}
          disabled={grave && !reason.trim()}
          busy={isPending}
          onClick={() => mutate()}
        >
          {submit}
        </Button>
      </Actions>
    </>
  );
}
