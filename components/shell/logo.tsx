import type { ReactNode } from 'react';

/** A hull in a dock. */
export function Logo(): ReactNode {
  return (
    <svg viewBox="3 4 18 17" aria-hidden="true" className="size-5 shrink-0">
      <path
        d="M5 7v11h14V7"
        fill="none"
        stroke="currentColor"
        strokeWidth="1.8"
        strokeLinecap="round"
        strokeLinejoin="round"
      />
      <path d="M8 9h8v2l-4 4-4-4z" fill="currentColor" />
    </svg>
  );
}
