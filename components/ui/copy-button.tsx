'use client';
import { Check, Copy, type LucideIcon, X } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { Button } from './button';

/** `navigator.clipboard` exists only on HTTPS and localhost; elsewhere the text goes through a copy event. */
async function copy(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', fill);
  const copied = document.execCommand('copy');
  document.removeEventListener('copy', fill);
  if (!copied) throw new Error('the browser refused to copy');
}

interface CopyButtonProps {
  text: string;
  /** Its accessible name, such as "Copy key". */
  label: string;
  /** Visible text. Without it the button is an icon. */
  children?: ReactNode;
  icon?: LucideIcon;
}

export function CopyButton({ text, label, children, icon: Icon = Copy }: CopyButtonProps): ReactNode {
  const [result, setResult] = useState<'Copied' | 'Not copied'>();
  useEffect(() => {
    if (!result) return;
    const timer = setTimeout(setResult, 1500, undefined);
    return () => clearTimeout(timer);
  }, [result]);
  return (
    <Button
      variant={children ? 'secondary' : 'ghost'}
      size={children ? 'sm' : 'icon'}
      className="relative [&>svg]:size-3.5!"
      aria-label={label}
      title={label}
      onClick={() =>
        copy(text).then(
          () => setResult('Copied'),
          () => setResult('Not copied'),
        )
      }
    >
      {result === undefined ? (
        <Icon />
      ) : result === 'Copied' ? (
        <Check className="text-good" />
      ) : (
        <X className="text-danger" />
      )}
      {children}
      <span aria-live="polite" className="sr-only">
        {result}
      </span>
    </Button>
  );
}
