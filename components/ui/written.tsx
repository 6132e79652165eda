import type { ReactNode } from 'react';

/** What a person typed, with their line breaks. */
export function Written({ children }: { children: string }): ReactNode {
  return (
    <p dir="auto" className="whitespace-pre-wrap wrap-anywhere">
      {children}
    </p>
  );
}
