import type { ReactNode } from 'react';
import { formatCount } from '@/lib/client/format';

interface ProgressProps {
  label: string;
  done?: number;
  total?: number;
  /** `total` is 100, and counts nothing. */
  percent?: boolean;
}

export function ProgressBar({ label, done = 0, total, percent }: ProgressProps): ReactNode {
  return (
    <div className="flex flex-col gap-1.5 text-sm text-muted tabular-nums">
      {total ? `${label}: ${percent ? `${done}%` : `${formatCount(done)} of ${formatCount(total)}`}` : 'Starting…'}
      <div
        role="progressbar"
        aria-label={label}
        aria-valuenow={total && done}
        aria-valuemax={total}
        className="h-1.5 rounded-full bg-line"
      >
        <div
          className="h-full rounded-full bg-ink motion-safe:transition-[width]"
          style={{ width: `${total ? (100 * done) / total : 0}%` }}
        />
      </div>
    </div>
  );
}
