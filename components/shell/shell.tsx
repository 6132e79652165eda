import type { ReactNode } from 'react';
import { Link } from '@/components/ui/link';
import { paths } from '@/lib/api/paths';
import { ActionBar } from './action-bar';
import { DisplayMenu } from './display-menu';
import { Logo } from './logo';
import { Nav } from './nav';
import { Shortcuts } from './shortcuts';

interface ShellProps {
  /** The signed-in person's name, shown in the bar on a wide screen. */
  userName?: string;
  /** Their role and sign-out button, shown at the foot of the menu. */
  account?: ReactNode;
  children: ReactNode;
}

export function Shell({ userName, account, children }: ShellProps): ReactNode {
  return (
    <>
      <header className="sticky top-0 z-20 flex h-12 items-center border-b bg-surface px-1 sm:gap-4 sm:px-6">
        <a href="#main" className="card absolute -top-20 left-2 px-3 py-1.5 focus:top-1.5">
          Skip to content
        </a>
        <Link
          href={paths.inbox()}
          className="flex h-11 min-w-11 items-center justify-center gap-2 font-semibold tracking-tight max-sm:hidden"
        >
          <Logo />
          Drydock
        </Link>
        <Nav />
        <div className="ml-auto flex items-center sm:gap-2 sm:-mr-2">
          <Shortcuts />
          <span className="max-w-48 truncate text-sm text-muted max-md:hidden">{userName}</span>
          <DisplayMenu>{account}</DisplayMenu>
        </div>
      </header>
      <main id="main">{children}</main>
      <ActionBar />
    </>
  );
}
