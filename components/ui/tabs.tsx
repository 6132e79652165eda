/** Tabs are links, because what is selected lives in the URL. */

import type { ReactNode } from 'react';
import { formatCount } from '@/lib/client/format';
import { Link } from './link';

export interface Tab {
  href: string;
  label: string;
  current: boolean;
  count?: number;
}

export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }): ReactNode {
  return (
    <nav
      aria-label={label}
      className="flex shrink-0 gap-3 sm:gap-5 overflow-x-auto shadow-[inset_0_-1px_var(--color-line)]"
    >
      {tabs.map((tab) => (
        <Link
          key={tab.href}
          href={tab.href}
          aria-current={tab.current ? 'page' : undefined}
          className="flex h-11 shrink-0 items-center gap-1 max-sm:text-sm sm:gap-1.5 border-b-2 border-transparent font-medium text-muted -outline-offset-2 hover:text-ink aria-[current]:border-ink aria-[current]:text-ink sm:h-10"
        >
          {tab.label}
          {tab.count !== undefined && (
            <span className="rounded bg-sunken px-1.5 text-xs text-muted tabular-nums max-sm:px-1">
              {formatCount(tab.count)}
            </span>
          )}
        </Link>
      ))}
    </nav>
  );
}
