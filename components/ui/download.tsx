import { Download as Icon } from 'lucide-react';
import type { ReactNode } from 'react';
import { withBase } from '@/lib/api/base-path';
import { buttonClasses } from './button';

export function Download({ href, children }: { href: string; children: ReactNode }): ReactNode {
  return (
    <a href={withBase(href)} download className={buttonClasses({ size: 'sm' })}>
      <Icon />
      {children}
    </a>
  );
}
