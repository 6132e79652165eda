import { ChevronLeft, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatCount } from '@/lib/client/format';
import { Button } from './button';

interface PagerProps {
  label: string;
  /** From 0. */
  from: number;
  size: number;
  total: number;
  onPage: (from: number) => void;
}

/** Nothing while everything fits on one page. */
export function Pager({ label, from, size, total, onPage }: PagerProps): ReactNode {
  if (from === 0 && total <= size) return null;
  return (
    <nav aria-label={label} className="flex items-center justify-between gap-2 text-sm">
      <Button disabled={from === 0} onClick={() => onPage(Math.max(0, Math.min(from, total) - size))}>
        <ChevronLeft />
        Earlier
      </Button>
      <span className="text-center text-muted">
        {from < total &&
          `${formatCount(from + 1)} to ${formatCount(Math.min(from + size, total))} of ${formatCount(total)}`}
      </span>
      <Button disabled={from + size >= total} onClick={() => onPage(from + size)}>
        Later
        <ChevronRight />
      </Button>
    </nav>
  );
}
