import { ChevronLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { classes } from './classes';
import { Link } from './link';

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

/** The actions share the top line with the way back, or if there is none, with the title. */
export function PageHeader({ title, back, badge, actions, children }: PageHeaderProps): ReactNode {
  const heading = (
    <div className="flex min-w-0 flex-wrap items-center gap-x-3 gap-y-1">
      <h1 className="min-w-0 text-xl font-semibold tracking-tight wrap-anywhere">{title}</h1>
      {badge}
    </div>
  );
  return (
    <header className={back && '-mt-2'}>
      <div className={classes('flex items-center justify-between gap-4', Boolean(back && actions) && 'max-sm:mb-2')}>
        {back ? (
          <Link
            href={back.href}
            className="-ml-1 flex h-11 min-w-0 items-center pr-2 text-sm text-muted hover:text-ink sm:h-7.5"
          >
            <ChevronLeft className="size-4 shrink-0" />
            <span className="truncate">{back.label}</span>
          </Link>
        ) : (
          heading
        )}
        {actions && <div className="flex shrink-0 items-center gap-2">{actions}</div>}
      </div>
      {back && heading}
      {children && <div className="mt-0.5 text-muted wrap-anywhere">{children}</div>}
    </header>
  );
}
