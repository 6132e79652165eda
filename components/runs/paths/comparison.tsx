/** Two paths side by side: what each changed first, then their steps in line. */
import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Button } from '@/components/ui/button';
import { classes } from '@/components/ui/classes';
import { Pager } from '@/components/ui/pager';
import type { PathComparison, PathSide } from '@/lib/api/runs/comparisons';
import { PAIRS_PER_PAGE } from '@/lib/api/runs/paging';
import { countOf, formatCount } from '@/lib/client/format';
import { moveFocus, useHotkeys } from '@/lib/client/use-hotkeys';
import { FIRST_DIFFERENCE, PairRow, SideLetter } from './pair-row';
import { StepLink } from './step-link';

const DIFFERENCES = 'main ol button[aria-expanded]';
const PAIRS_IN_VIEW = 2;

function SideCard({ name, side }: { name: string; side: PathSide }): ReactNode {
  const { run, title, question, steps, copiedSteps, writes, unlisted, writeCount, copyCount } = side;
  return (
    <section aria-label={name} className="card overflow-hidden">
      <div className="px-3 py-2.5">
        <p className="caption">
          {name} · {countOf(steps - copiedSteps, 'step')}
          {copiedSteps > 0 && ` and ${countOf(copiedSteps, 'copy', 'copies')}`} ·{' '}
          {writeCount > 0 ? countOf(writeCount, 'write') : copyCount > 0 ? 'no new writes' : 'no writes'}
        </p>
        <h3 className="font-semibold wrap-anywhere">
          <VisibleText text={title} />
        </h3>
        {question && (
          <q className="line-clamp-2 text-sm text-muted wrap-anywhere">
            <VisibleText text={question} />
          </q>
        )}
      </div>
      <ul className="divide-y border-t text-sm">
        {writes.map((step) => (
          <li key={step.seq}>
            <StepLink step={step} run={run} />
          </li>
        ))}
        {writes.length === 0 && <li className="px-3 py-3 text-muted">It changed nothing here.</li>}
        {unlisted > 0 && (
          <li className="px-3 py-2 text-muted">And {formatCount(unlisted)} more, among the steps below.</li>
        )}
      </ul>
    </section>
  );
}

function SharedSteps({
  shared: { count, last },
  run,
}: Pick<PathComparison, 'shared'> & Pick<PathSide, 'run'>): ReactNode {
  if (count === 0)
    return <p className="border-b px-3 py-2 text-center text-sm text-muted">The two share only the run’s start.</p>;
  return (
    <details className="group border-b">
      <summary className="flex h-11 list-none items-center justify-center gap-1.5 text-sm text-muted -outline-offset-2 hover:text-ink sm:h-9">
        <ChevronRight className="size-3.5 group-open:rotate-90" />
        {countOf(count, 'shared step')}
      </summary>
      <ol className="mx-auto mb-3 max-w-xl divide-y rounded-lg border">
        {count > last.length && (
          <li className="px-3 py-2 text-sm text-muted">
            {countOf(count - last.length, 'earlier step')} on the timeline
          </li>
        )}
        {last.map((step) => (
          <li key={step.seq}>
            <StepLink step={step} run={run} />
          </li>
        ))}
      </ol>
    </details>
  );
}

function verdictOf({ branch, alike, pairCount }: PathComparison): string | undefined {
  if (branch || alike.thenDiffers) return branch?.explanation;
  return alike.count === pairCount
    ? 'Both took exactly the same steps.'
    : `The first ${formatCount(alike.count)} steps are the same on both sides.`;
}

interface ComparisonProps {
  comparison: PathComparison;
  from: number;
  onPage: (from: number) => void;
}

export function Comparison({ comparison, from, onPage }: ComparisonProps): ReactNode {
  useHotkeys({ j: () => moveFocus(DIFFERENCES, 1), k: () => moveFocus(DIFFERENCES, -1) });
  const { branch: later, shared, left, right, pairs, pairCount, alike } = comparison;
  const names = later ? ['Recorded path', 'Later path'] : ['First side', 'Second side'];
  const parting = alike.thenDiffers ? alike.count - from : undefined;
  return (
    <>
      <div>
        <h2 className={classes('text-lg font-semibold wrap-anywhere', later?.diverged && 'text-danger')}>
          <VisibleText text={later?.title ?? `${left.title} and ${right.title}`} />
        </h2>
        <p className="text-muted">{verdictOf(comparison)}</p>
        {parting !== undefined && (parting < 0 || parting > PAIRS_IN_VIEW) && (
          <Button
            size="sm"
            className="mt-2"
            onClick={() =>
              pairs[parting]
                ? document.getElementById(FIRST_DIFFERENCE)?.scrollIntoView({ block: 'center' })
                : onPage(alike.count)
            }
          >
            Go to the first difference
          </Button>
        )}
      </div>
      <div className="grid grid-cols-1 gap-3 sm:grid-cols-2 sm:gap-11">
        <SideCard name={names[0] as string} side={left} />
        <SideCard name={names[1] as string} side={right} />
      </div>
      <section aria-label="Steps side by side" className="card overflow-clip">
        <div className="caption sticky top-12 z-1 grid grid-cols-2 border-b bg-surface py-1.5 sm:gap-11">
          {(['A', 'B'] as const).map((letter, at) => (
            <span key={letter} className="flex items-center gap-2 px-3">
              <SideLetter letter={letter} />
              <span className="truncate">
                <VisibleText text={(at === 0 ? left : right).title} />
              </span>
            </span>
          ))}
        </div>
        {from === 0 && (left.run.id === right.run.id || shared.count > 0) && (
          <SharedSteps shared={shared} run={left.run} />
        )}
        <ol className="divide-y">
          {pairs.map((pair, index) => (
            <PairRow
              key={`${pair.left?.seq} ${pair.right?.seq}`}
              pair={pair}
              sides={comparison}
              firstDifference={index !== parting ? undefined : later?.diverged ? 'danger' : 'fork'}
            />
          ))}
        </ol>
      </section>
      <Pager label="Pages of steps" from={from} size={PAIRS_PER_PAGE} total={pairCount} onPage={onPage} />
    </>
  );
}
