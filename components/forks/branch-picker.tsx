import { GitFork, MessageCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Button } from '@/components/ui/button';
import { classes } from '@/components/ui/classes';
import { RelativeTime } from '@/components/ui/time';
import type { BranchList } from '@/lib/api/forks';

interface BranchPickerProps {
  list: BranchList;
  /** Earlier branches are on another page. */
  paged: boolean;
  chosen: number | undefined;
  onChoose: (start: number) => void;
  onPage: (after: number | null) => void;
}

/** Scrolls only the list, where `scrollIntoView` would move the page as well. */
function showChosen(list: HTMLElement | null): void {
  const chosen = list?.querySelector<HTMLElement>('[aria-current]');
  if (list && chosen) list.scrollTo(chosen.offsetLeft - list.clientWidth / 3, chosen.offsetTop - list.clientHeight / 3);
}

export function BranchPicker({
  list: { branches, more },
  paged,
  chosen,
  onChoose,
  onPage,
}: BranchPickerProps): ReactNode {
  return (
    <nav
      ref={showChosen}
      aria-label="Fork points"
      className={classes(
        'relative flex gap-1.5 overflow-auto lg:sticky lg:top-16 lg:max-h-[calc(100dvh-5rem)] lg:flex-col lg:self-start',
        branches.length === 1 && !paged && 'max-lg:hidden',
      )}
    >
      {paged && (
        <Button variant="ghost" onClick={() => onPage(null)}>
          Back to the first
        </Button>
      )}
      {branches.map(({ start, title, diverged, question, attempt, startedAt }) => {
        const Icon = diverged ? GitFork : MessageCircle;
        return (
          <button
            key={start}
            type="button"
            aria-current={start === chosen || undefined}
            className="card shrink-0 px-3 py-2 text-left text-sm -outline-offset-2 hover:border-line-strong aria-[current]:border-ink max-lg:max-w-60"
            onClick={() => onChoose(start)}
          >
            <span className={classes('flex items-center gap-1.5 font-semibold', diverged && 'text-danger')}>
              <Icon className="size-3.5" />
              {title}
            </span>
            {question && (
              <span className="block truncate max-lg:hidden">
                <VisibleText text={question} />
              </span>
            )}
            <span className="block text-xs text-muted">
              {attempt !== undefined && `Attempt ${attempt} · `}
              <RelativeTime at={startedAt} />
            </span>
          </button>
        );
      })}
      {more && (
        <Button variant="ghost" onClick={() => onPage(branches.at(-1)?.start ?? null)}>
          Later branches
        </Button>
      )}
    </nav>
  );
}
