import type { ReactNode } from 'react';

export function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="flex flex-col gap-2.5">
      <h2 className="font-semibold">{title}</h2>
      {children}
    </section>
  );
}

/** What a person typed, with their line breaks. */
export function Written({ children }: { children: string }): ReactNode {
  return <p className="whitespace-pre-wrap wrap-anywhere">{children}</p>;
}
