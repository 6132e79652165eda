import { GitFork, MessageCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Button } from '@/components/ui/button';
import { classes } from '@/components/ui/classes';
import { RelativeTime } from '@/components/ui/time';
import type { PathItem, PathList } from '@/lib/api/runs/comparisons';

interface PathPickerProps {
  list: PathList;
  /** Its title. */
  firstPath: string;
  /** Earlier paths are on another page. */
  paged: boolean;
  chosen: number | undefined;
  onChoose: (start: number) => void;
  onPage: (after: number | null) => void;
}

/** Scrolls only the list, where `scrollIntoView` would move the page as well. */
export function showChosen(list: HTMLElement | null): void {
  const chosen = list?.querySelector<HTMLElement>('[aria-current]');
  if (list && chosen)
    list.scrollTo(
      0,
      chosen.getBoundingClientRect().top - list.getBoundingClientRect().top + list.scrollTop - list.clientHeight / 3,
    );
}

/** A node of the tree, with the elbow that joins it to its parent's line. */
const TWIG =
  'relative pl-3.5 before:absolute before:top-0 before:left-0 before:h-4.5 before:w-3 before:rounded-bl-md before:border-b before:border-l before:border-line-strong not-last:after:absolute not-last:after:inset-y-0 not-last:after:left-0 not-last:after:border-l not-last:after:border-line-strong';

function Node({
  path,
  chosen,
  onChoose,
}: { path: PathItem } & Pick<PathPickerProps, 'chosen' | 'onChoose'>): ReactNode {
  const { start, title, diverged, question, attempt, startedAt } = path;
  const Icon = diverged ? GitFork : MessageCircle;
  return (
    <button
      type="button"
      aria-current={start === chosen || undefined}
      className="block w-full rounded-md border border-transparent px-2 py-1.5 text-left -outline-offset-2 hover:bg-sunken aria-[current]:border-ink aria-[current]:bg-surface"
      onClick={() => onChoose(start)}
    >
      <span className={classes('flex items-center gap-1.5 font-semibold', diverged && 'text-danger')}>
        <Icon className="size-3.5" />
        {title}
      </span>
      {question && !diverged && (
        <span className="block truncate">
          <VisibleText text={question} />
        </span>
      )}
      <span className="block text-xs text-muted">
        {attempt !== undefined && `Attempt ${attempt} · `}
        <RelativeTime at={startedAt} />
      </span>
    </button>
  );
}

/** Each turn hangs from the run's start, and whatever diverged from a turn, repeated it or resumed it hangs from that turn. */
export function PathPicker({
  list: { branches: paths, more },
  firstPath,
  paged,
  onPage,
  ...choice
}: PathPickerProps): ReactNode {
  const turns = [...new Set([...(paged ? [] : [1]), ...paths.map(({ turn }) => turn)])];
  return (
    <nav
      ref={showChosen}
      aria-label="Paths"
      className="max-h-48 overflow-y-auto text-sm lg:sticky lg:top-16 lg:max-h-[calc(100dvh-5rem)] lg:self-start"
    >
      {paged ? (
        <Button variant="ghost" onClick={() => onPage(null)}>
          Back to the first
        </Button>
      ) : (
        <p className="caption pb-1">Start of the run</p>
      )}
      <ul className="ml-1.5">
        {turns.map((turn) => {
          const twigs = paths.filter((path) => path.turn === turn);
          const own = turn === 1 ? undefined : twigs.shift();
          return (
            <li key={turn} className={TWIG}>
              {own ? (
                <Node path={own} {...choice} />
              ) : (
                <p className="px-2 py-2 font-semibold text-muted">{firstPath}</p>
              )}
              {twigs.length > 0 && (
                <ul className="ml-4">
                  {twigs.map((path) => (
                    <li key={path.start} className={TWIG}>
                      <Node path={path} {...choice} />
                    </li>
                  ))}
                </ul>
              )}
            </li>
          );
        })}
      </ul>
      {more && (
        <Button variant="ghost" onClick={() => onPage(paths.at(-1)?.start ?? null)}>
          Later paths
        </Button>
      )}
    </nav>
  );
}
