import NextLink from 'next/link';
import type { ComponentProps, ReactNode } from 'react';
import { withBase } from '@/lib/api/base-path';

/** Next's link, under the console's base path. It prefetches nothing, since every page is rendered from the database. */
export function Link({ href, ...rest }: Omit<ComponentProps<typeof NextLink>, 'href'> & { href: string }): ReactNode {
  return <NextLink href={withBase(href)} prefetch={false} {...rest} />;
}
