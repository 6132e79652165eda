import { Download as Icon } from 'lucide-react';
import type { ReactNode } from 'react';
import { buttonClasses } from './button';

export function Download({ href, children }: { href: string; children: ReactNode }): ReactNode {
  return (
    <a href={href} download className={buttonClasses({ size: 'sm' })}>
      <Icon />
      {children}
    </a>
  );
}
