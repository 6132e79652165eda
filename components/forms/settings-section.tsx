/** The frame and rows that every settings list shares. */
import type { ReactNode } from 'react';
import { classes } from '@/components/ui/classes';

export function Section({
  lead,
  action,
  children,
}: {
  lead: ReactNode;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="flex flex-col gap-4">
      <div className="flex min-h-9 items-center justify-between gap-4">
        <p className="text-balance text-muted">{lead}</p>
        {action}
      </div>
      {children}
    </section>
  );
}

export function Rows({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <ul aria-label={label} className="card divide-y">
      {children}
    </ul>
  );
}

interface RowProps {
  title: string;
  badge?: ReactNode;
  detail: ReactNode;
  role: string;
  when: ReactNode;
  inactive?: boolean;
  action?: ReactNode;
}

export function Row({ title, badge, detail, role, when, inactive, action }: RowProps): ReactNode {
  return (
    <li className={classes('flex items-center gap-3 py-2.5 pr-3 pl-4', inactive && 'text-muted')}>
      <div className="grid min-w-0 flex-1 grid-cols-[auto_1fr] items-center gap-x-3 md:grid-cols-[1fr_6rem_12rem]">
        <div className="min-w-0 wrap-anywhere max-md:col-span-2">
          <p className="flex flex-wrap items-center gap-x-2 font-medium">
            <bdi>{title}</bdi>
            {badge}
          </p>
          <p className="text-sm text-muted">{detail}</p>
        </div>
        <p className="text-sm">{role}</p>
        <p className="text-sm text-muted">{when}</p>
      </div>
      <div className="flex shrink-0 justify-end md:w-24">{action}</div>
    </li>
  );
}
