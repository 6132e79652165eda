'use client';
import Link from 'next/link';
import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { paths } from '@/lib/api/paths';

const SECTIONS = [
  { href: paths.inbox(), label: 'Inbox' },
  { href: paths.runs(), label: 'Runs' },
  { href: paths.settings(), label: 'Settings' },
];

export function Nav(): ReactNode {
  const pathname = usePathname();
  return (
    <nav aria-label="Main" className="flex min-w-0 gap-0.5 overflow-x-auto">
      {SECTIONS.map(({ href, label }) => (
        <Link
          key={href}
          href={href}
          prefetch={false}
          aria-current={pathname.startsWith(href) ? 'page' : undefined}
          className="flex h-11 items-center rounded-md px-2.5 font-medium text-muted -outline-offset-2 hover:text-ink aria-[current]:text-ink sm:h-8 sm:px-3 sm:aria-[current]:bg-sunken"
        >
          {label}
        </Link>
      ))}
    </nav>
  );
}
