import type { ReactNode } from 'react';
import { CopyButton } from './copy-button';

/** Labelled values in two columns. Its children are `Fact`s. */
export function Facts({ children }: { children: ReactNode }): ReactNode {
  return <dl className="grid grid-cols-[auto_minmax(0,1fr)] items-baseline gap-x-5 gap-y-1.5 text-sm">{children}</dl>;
}

export function Fact({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <>
      <dt className="text-muted">{label}</dt>
      <dd className="wrap-anywhere">{children}</dd>
    </>
  );
}

/** An id or a hash: one line, however long, and copied whole. */
export function CopyableFact({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <Fact label={label}>
      <span className="flex items-baseline gap-1 sm:-my-1.25">
        <code className="min-w-0 truncate text-xs leading-11 sm:leading-7.5">{text}</code>
        <span className="flex self-center">
          <CopyButton text={text} label={`Copy ${label.toLowerCase()}`} />
        </span>
      </span>
    </Fact>
  );
}
