'use client';
/** A modal on the native element, which traps and restores focus. Its content exists only while it is open. */
import { X } from 'lucide-react';
import { type ReactNode, useEffect, useId, useRef } from 'react';
import { Button } from './button';

interface DialogProps {
  open: boolean;
  onClose: () => void;
  title: ReactNode;
  children: ReactNode;
}

export function Dialog({ open, onClose, title, children }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => (open ? dialog.current?.showModal() : dialog.current?.close()), [open]);
  return (
    <dialog
      ref={dialog}
      onClose={onClose}
      aria-labelledby={titleId}
      className="mx-auto mt-auto max-h-[92dvh] w-full max-w-none rounded-t-xl border bg-surface text-ink shadow-2xl backdrop:bg-[#0008] sm:mb-auto sm:max-w-lg sm:rounded-xl"
    >
      {open && (
        <>
          <div className="flex items-center justify-between gap-3 py-2 pr-2 pl-5 sm:py-3 sm:pr-3">
            <h2 id={titleId} className="min-w-0 text-lg font-semibold wrap-anywhere">
              {title}
            </h2>
            <Button variant="ghost" size="icon" aria-label="Close" onClick={onClose}>
              <X />
            </Button>
          </div>
          <div className="flex flex-col gap-4 px-5 pb-5">{children}</div>
        </>
      )}
    </dialog>
  );
}

/** The row of buttons that ends a dialog or a form. The last child is the main action. */
export function Actions({ onCancel, children }: { onCancel?: () => void; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-col-reverse gap-2 sm:flex-row sm:justify-end">
      {onCancel && <Button onClick={onCancel}>Cancel</Button>}
      {children}
    </div>
  );
}
