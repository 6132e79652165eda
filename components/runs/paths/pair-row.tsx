import { ChevronDown, Equal, EqualNot, GitFork } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { classes } from '@/components/ui/classes';
import { TONE_FILL, TONE_TEXT, type Tone } from '@/components/ui/tone';
import { runPaths } from '@/lib/api/addresses';
import type { PathComparison, PathSide, StepPair } from '@/lib/api/runs/comparisons';
import type { Step } from '@/lib/api/runs/timeline';
import { StepDiffView } from './step-diff';
import { StepLink } from './step-link';

/** Two sides and the gutter between them. On a phone the first side is above the second. */
const SIDES = 'grid grid-cols-[minmax(0,1fr)_2.75rem] sm:grid-cols-[minmax(0,1fr)_2.75rem_minmax(0,1fr)]';
const GUTTER = 'flex items-center justify-center border-l max-sm:row-span-2 sm:border-r';

export const FIRST_DIFFERENCE = 'first-difference';

export function SideLetter({ letter }: { letter: 'A' | 'B' }): ReactNode {
  return <span className="key shrink-0 font-medium">{letter}</span>;
}

function Side({ step, run, letter }: { step: Step | undefined; run: PathSide['run']; letter: 'A' | 'B' }): ReactNode {
  return (
    <div className={classes('flex min-w-0 *:last:flex-1', !step && 'bg-page')}>
      <span className="pt-3 pl-3 sm:hidden">
        <SideLetter letter={letter} />
      </span>
      {step ? (
        <StepLink step={step} run={run} />
      ) : (
        <p className="flex min-h-11 items-center px-3 text-sm text-muted sm:pl-11.5">No matching step</p>
      )}
    </div>
  );
}

interface PairRowProps {
  pair: StepPair;
  sides: Pick<PathComparison, 'left' | 'right'>;
  /** Set on the pair where the paths part. */
  firstDifference?: Tone;
}

export function PairRow({ pair: { left, right, same }, sides, firstDifference }: PairRowProps): ReactNode {
  const [open, setOpen] = useState(firstDifference !== undefined);
  const comparable = left && right && !same;
  return (
    <li>
      {firstDifference && (
        <h3
          id={FIRST_DIFFERENCE}
          className={classes(
            'flex items-center justify-center gap-1.5 border-b py-1.5 text-xs font-semibold',
            TONE_FILL[firstDifference],
            TONE_TEXT[firstDifference],
          )}
        >
          <GitFork className="size-3.5" />
          First difference
        </h3>
      )}
      <div className={SIDES}>
        <Side step={left} run={sides.left.run} letter="A" />
        {comparable ? (
          <button
            type="button"
            aria-expanded={open}
            aria-label={`Differences between steps ${left.seq} and ${right.seq}`}
            title="These differ. Show how"
            className={`${GUTTER} flex-col -outline-offset-2 hover:bg-sunken`}
            onClick={() => setOpen(!open)}
          >
            <EqualNot className="size-4" />
            <ChevronDown className={classes('size-3 text-muted', open && 'rotate-180')} />
          </button>
        ) : (
          <span className={`${GUTTER} text-muted`}>
            {same && <Equal role="img" aria-label="The same" className="size-4" />}
          </span>
        )}
        <Side step={right} run={sides.right.run} letter="B" />
      </div>
      {comparable && open && (
        <div className="flex flex-col gap-3 border-t border-dashed p-3">
          <StepDiffView path={runPaths.diff(sides.left.run.id, left.seq, sides.right.run.id, right.seq)} />
        </div>
      )}
    </li>
  );
}
