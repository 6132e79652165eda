import { ChevronLeft } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { classes } from './classes';

const WIDTHS = { narrow: 'max-w-2xl', normal: 'max-w-6xl', wide: 'max-w-[110rem]' };

interface PageProps {
  width?: keyof typeof WIDTHS;
  className?: string;
  children: ReactNode;
}

/** The column that a screen's sections stack in. */
export function Page({ width = 'normal', className, children }: PageProps): ReactNode {
  return (
    <div className={classes('mx-auto flex w-full flex-col gap-4 p-4 sm:p-6', WIDTHS[width], className)}>{children}</div>
  );
}

interface PageHeaderProps {
  title: ReactNode;
  back?: { href: string; label: string };
  /** Beside the title. */
  badge?: ReactNode;
  actions?: ReactNode;
  /** A line under the title. */
  children?: ReactNode;
}

export function PageHeader({ title, back, badge, actions, children }: PageHeaderProps): ReactNode {
  return (
    <header className="flex flex-wrap items-center justify-between gap-x-6 gap-y-3">
      <div className="min-w-0 flex-auto">
        {back && (
          <Link
            href={back.href}
            prefetch={false}
            className="-mt-3 -ml-1 flex h-11 w-fit max-w-full items-center pr-2 text-sm text-muted hover:text-ink sm:-mt-2 sm:h-7"
          >
            <ChevronLeft className="size-4 shrink-0" />
            <span className="truncate">{back.label}</span>
          </Link>
        )}
        <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
          <h1 className="min-w-0 text-xl font-semibold tracking-tight wrap-anywhere">{title}</h1>
          {badge}
        </div>
        {children && <div className="mt-0.5 text-muted">{children}</div>}
      </div>
      {actions && <div className="flex flex-wrap items-center gap-2 empty:hidden">{actions}</div>}
    </header>
  );
}
