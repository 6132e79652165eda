'use client';
import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { Link } from '@/components/ui/link';
import { withoutBase } from '@/lib/api/base-path';
import { paths } from '@/lib/api/paths';
import { useMe } from '@/lib/client/access/me';
import { may } from '@/lib/domain/access/roles';

const SECTIONS = [
  { href: paths.inbox(), label: 'Inbox' },
  { href: paths.runs(), label: 'Runs' },
  { href: paths.tools(), label: 'Tools' },
  { href: paths.audit(), label: 'Audit', needs: 'audit' as const },
  { href: paths.settings(), label: 'Settings' },
];

export function Nav(): ReactNode {
  const pathname = withoutBase(usePathname());
  const { role } = useMe();
  return (
    <nav aria-label="Main" className="flex min-w-0 overflow-x-auto max-sm:max-w-80 max-sm:grow max-sm:pl-1 sm:gap-0.5">
      {SECTIONS.filter(({ needs }) => may(role, needs ?? 'read')).map(({ href, label }) => (
        <Link
          key={href}
          href={href}
          aria-current={pathname.startsWith(href) ? 'page' : undefined}
          className="flex h-11 items-center justify-center rounded-md px-1 max-sm:grow max-sm:text-sm font-medium text-muted -outline-offset-2 hover:text-ink aria-[current]:text-ink sm:h-8 sm:px-3 sm:aria-[current]:bg-sunken"
        >
          {label}
        </Link>
      ))}
    </nav>
  );
}
