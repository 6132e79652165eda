import { CircleAlert, CircleCheck, GitFork, Info, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { classes } from './classes';
import { TONE_FILL, TONE_TEXT, type Tone } from './tone';

const ICONS: Record<Tone, LucideIcon> = {
  neutral: Info,
  info: Info,
  accent: TriangleAlert,
  danger: CircleAlert,
  good: CircleCheck,
  fork: GitFork,
};

interface NoticeProps {
  tone?: Tone;
  icon?: LucideIcon;
  title?: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}

/** A `danger` notice is announced when it appears. */
export function Notice({
  tone = 'neutral',
  icon: Icon = ICONS[tone],
  title,
  action,
  children,
}: NoticeProps): ReactNode {
  return (
    <div
      role={tone === 'danger' ? 'alert' : undefined}
      className={classes('flex flex-wrap items-center gap-x-4 gap-y-2 rounded-lg px-3.5 py-2.5', TONE_FILL[tone])}
    >
      <div className="flex min-w-0 flex-1 basis-56 gap-2.5">
        <Icon className={classes('mt-0.5 size-4 shrink-0', TONE_TEXT[tone])} />
        <div className="min-w-0 text-sm wrap-anywhere">
          {title && <p className="font-semibold">{title}</p>}
          {children}
        </div>
      </div>
      {action}
    </div>
  );
}
