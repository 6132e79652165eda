/** One branch beside the path that it left: what each changed first, then their steps in line. */
import { ChevronLeft, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Button } from '@/components/ui/button';
import { classes } from '@/components/ui/classes';
import { Loaded } from '@/components/ui/states';
import type { Fork, ForkSide } from '@/lib/api/forks';
import { PAIRS_PER_PAGE } from '@/lib/api/run-paths';
import type { RunDetail } from '@/lib/api/runs';
import { countOf, formatCount } from '@/lib/client/format';
import { useFork } from '@/lib/client/runs';
import { PairRow, SIDES } from './pair-row';
import { StepLink } from './step-link';

function SideCard({ name, side, run }: { name: string; side: ForkSide; run: RunDetail }): ReactNode {
  const { title, question, steps, writes, writeCount } = side;
  return (
    <section aria-label={name} className="card overflow-hidden">
      <div className="px-3 py-2.5">
        <p className="caption">
          {name} · {countOf(steps, 'step')} · {writeCount === 0 ? 'no writes' : countOf(writeCount, 'write')}
        </p>
        <h3 className="font-semibold">{title}</h3>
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
        {writeCount === 0 && <li className="px-3 py-3 text-muted">It changed nothing after the fork.</li>}
        {writeCount > writes.length && (
          <li className="px-3 py-2 text-muted">
            And {countOf(writeCount - writes.length, 'more write')}, among the steps below.
          </li>
        )}
      </ul>
    </section>
  );
}

function SharedSteps({ shared: { count, last }, run }: Pick<Fork, 'shared'> & { run: RunDetail }): ReactNode {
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

interface ComparisonProps {
  run: RunDetail;
  start: number;
  from: number;
  onPage: (from: number) => void;
}

export function Comparison({ run, start, from, onPage }: ComparisonProps): ReactNode {
  return (
    <Loaded query={useFork(run.id, start, from)} label="this fork">
      {({ branch, shared, left, right, pairs, pairCount }) => (
        <>
          <div>
            <h2 className={classes('text-lg font-semibold', branch?.diverged && 'text-danger')}>{branch?.title}</h2>
            <p className="text-muted">{branch?.explanation}</p>
          </div>
          <div className="grid grid-cols-1 gap-3 sm:grid-cols-2 sm:gap-11">
            <SideCard name="Recorded path" side={left} run={run} />
            <SideCard name="Branch" side={right} run={run} />
          </div>
          <section aria-label="Steps side by side" className="card overflow-clip">
            <div className={classes(SIDES, 'caption sticky top-12 z-1 border-b bg-surface py-2 *:truncate *:px-3')}>
              <span>Recorded path</span>
              <span className="col-start-3">Branch</span>
            </div>
            {from === 0 && <SharedSteps shared={shared} run={run} />}
            <ol className="divide-y">
              {pairs.map((pair, index) => (
                <PairRow
                  key={`${pair.left?.seq} ${pair.right?.seq}`}
                  pair={pair}
                  run={run}
                  firstDifference={from + index > 0 ? undefined : branch?.diverged ? 'danger' : 'fork'}
                />
              ))}
            </ol>
          </section>
          {(from > 0 || pairCount > pairs.length) && (
            <nav aria-label="Pages of steps" className="flex items-center justify-between gap-2 text-sm text-muted">
              <Button
                className="text-ink"
                disabled={from === 0}
                onClick={() => onPage(Math.max(0, Math.min(from, pairCount) - PAIRS_PER_PAGE))}
              >
                <ChevronLeft />
                Earlier
              </Button>
              {pairs.length > 0 &&
                `${formatCount(from + 1)} to ${formatCount(from + pairs.length)} of ${formatCount(pairCount)}`}
              <Button
                className="text-ink"
                disabled={from + pairs.length >= pairCount}
                onClick={() => onPage(from + PAIRS_PER_PAGE)}
              >
                Later
                <ChevronRight />
              </Button>
            </nav>
          )}
        </>
      )}
    </Loaded>
  );
}
