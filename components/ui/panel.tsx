import type { ReactNode } from 'react';

interface PanelProps {
  title: string;
  lead: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}

/** One task of a page: what it is, its button, and what came of it. */
export function Panel({ title, lead, action, children }: PanelProps): ReactNode {
  return (
    <section aria-label={title} className="card flex flex-col gap-4 p-4">
      <div className="flex flex-wrap items-start justify-between gap-x-6 gap-y-3">
        <div className="min-w-0 flex-1 basis-64">
          <h2 className="font-semibold">{title}</h2>
          <p className="max-w-2xl text-sm text-muted">{lead}</p>
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}
