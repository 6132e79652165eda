'use client';
/** Times are Unix milliseconds. A relative time carries the exact one, with its zone, as its tooltip. */
import type { ReactNode } from 'react';
import { formatAge, formatExact, formatRelative } from '@/lib/client/format';
import { useTimedText, useTimeZone } from './display';

interface TimeProps {
  at: number;
  className?: string;
}

export function ExactTime({ at, className, children }: TimeProps & { children?: string }): ReactNode {
  const exact = formatExact(at, useTimeZone());
  return (
    <time dateTime={new Date(at).toISOString()} title={children && exact} className={className}>
      {children ?? exact}
    </time>
  );
}

/** "2027-01-02 17:39:36 GMT+9". */
/** "6 min ago". */
export function RelativeTime(props: TimeProps): ReactNode {
  return <ExactTime {...props}>{useTimedText((now) => formatRelative(props.at, now))}</ExactTime>;
}

/** "6 min", as in "unconfirmed for 6 min". */
export function Age(props: TimeProps): ReactNode {
  return <ExactTime {...props}>{useTimedText((now) => formatAge(now - props.at))}</ExactTime>;
}
