import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { classes } from './classes';
import { TONE_FILL, TONE_TEXT, type Tone } from './tone';

interface BadgeProps {
  tone?: Tone;
  icon?: LucideIcon;
  title?: string;
  className?: string;
  children: ReactNode;
}

export function Badge({ tone = 'neutral', icon: Icon, title, className, children }: BadgeProps): ReactNode {
  return (
    <span
      title={title}
      className={classes(
        'inline-flex h-5.5 shrink-0 items-center gap-1 rounded px-1.5 text-xs font-medium whitespace-nowrap',
        TONE_FILL[tone],
        TONE_TEXT[tone],
        className,
      )}
    >
      {Icon && <Icon className="size-3" strokeWidth={2.25} />}
      {children}
    </span>
  );
}
