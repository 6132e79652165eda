'use client';
import { useQueryClient } from '@tanstack/react-query';
import { type ComponentProps, type ReactNode, useEffect, useState } from 'react';
import { Dialog } from '@/components/ui/dialog';
import { ApiForm } from './api-form';

type FormDialogProps<Answer> = Omit<ComponentProps<typeof ApiForm<Answer>>, 'onDone' | 'onCancel'> & {
  title: string;
  onClose: () => void;
  /** Shown in place of the form once it is done. Without it, the dialog closes. */
  receipt?: (answer: Answer) => ReactNode;
};

/** One change to settings. Mount it to open it. The lists behind it are fresh before it says that it is done. */
export function FormDialog<Answer>({ title, onClose, receipt, ...form }: FormDialogProps<Answer>): ReactNode {
  const queries = useQueryClient();
  const [shown, setShown] = useState<ReactNode>();
  // A dialog gives focus to its first button, which is Close.
  useEffect(
    () => document.querySelector<HTMLElement>('dialog[open] input:is(:checked, :not([type=radio]))')?.focus(),
    [],
  );
  async function done(result: Answer): Promise<void> {
    await queries.invalidateQueries();
    if (receipt) setShown(receipt(result));
    else onClose();
  }
  return (
    <Dialog open title={title} onClose={onClose}>
      {shown ?? <ApiForm {...form} onCancel={onClose} onDone={done} />}
    </Dialog>
  );
}

export interface DialogSlot {
  /** Render this once. */
  dialog: ReactNode;
  show(dialog: ReactNode): void;
  close(): void;
}

/** Holds a list's one open dialog, and gives focus back to the button that opened it. */
export function useDialogSlot(): DialogSlot {
  const [dialog, show] = useState<ReactNode>();
  return {
    dialog,
    show,
    close() {
      document.querySelector<HTMLDialogElement>('dialog[open]')?.close();
      show(undefined);
    },
  };
}
